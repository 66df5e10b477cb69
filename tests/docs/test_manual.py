"""The manual against the product: its commands, their output, the reference and the links."""

import re
import shlex
from functools import cache

import pytest

from scripts import reference, transcripts
from scripts.transcripts import BLOCK, ROOT, without_times
from spark_jobs.cli import COMMANDS

MANUAL = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def text_of(page):
    return page.read_text(encoding="utf-8")


def comparable(text):
    """The last bit of a 32-bit logarithm depends on the processor."""
    return re.sub(r"\d+\.\d{9,}", lambda number: f"{float(number[0]):.5g}", without_times(text))


def prose_of(page):
    return BLOCK.sub("", text_of(page))


@pytest.mark.parametrize("page", transcripts.PAGES, ids=lambda page: page.stem)
def test_commands_print_what_the_page_shows(page, tmp_path):
    now = transcripts.followed(text_of(page), tmp_path)
    if transcripts.sample_digest() != transcripts.SHOWN_SAMPLE.read_text().strip():
        pytest.skip("The commands ran, but this Python has other sample text than the page shows.")
    assert comparable(now) == comparable(text_of(page)), "Run `make docs`."


def test_a_failing_command_is_noticed(tmp_path):
    with pytest.raises(RuntimeError, match="status 2"):
        transcripts.followed("```console\n$ spark-ngrams top missing\n```", tmp_path)


def test_the_reference_is_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "23")
    stored = {page: text_of(page) for page in reference.FOLDER.iterdir()}
    assert reference.pages() == stored, "Run `make docs`."


def test_commands_that_are_not_run_have_real_flags():
    parser_of, unknown = cache(reference.parser_of), []
    for page in MANUAL:
        blocks = [body for kind, _, body in BLOCK.findall(text_of(page)) if kind == "sh"]
        lines = "".join(blocks).replace("\\\n", "")
        for line in re.findall(r"(?:^spark-ngrams|spark_jobs/ngrams\.py) +(\S.*)", lines, re.M):
            words = shlex.split(line, comments=True)
            known = parser_of(words[0] if words[0] in COMMANDS else "run")._option_string_actions
            unknown += [(page.name, it) for it in words if it.startswith("--") and it not in known]
    assert unknown == []


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in MANUAL
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert {*MANUAL} - {target for target, _ in links_of(readme)} == {readme}
