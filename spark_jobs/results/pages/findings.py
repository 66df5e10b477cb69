"""The findings of `check`, as text for the terminal and as an HTML page."""

from collections.abc import Iterator, Sequence

from spark_jobs.results.output import OutputFolder
from spark_jobs.search.verdict import Finding
from spark_jobs.terminal import clipped

_SOURCES_SHOWN = 10
_PASSAGES_SHOWN = 5
_EXCERPT_CHARACTERS = 60


def as_lines(checked: Sequence[tuple[Finding, str]]) -> Iterator[str]:
    for number, (finding, text) in enumerate(checked):
        if number:
            yield ""
        yield from _lines(finding, text)


def write_html(path: str, checked: Sequence[tuple[Finding, str]], folder: OutputFolder) -> None:
    from spark_jobs.results.pages import write_page

    spans = [
        ((source["doc_id"], source["batch"]), passage["source_start"], passage["source_end"])
        for finding, _ in checked
        for source in finding["sources"]
        for passage in source["passages"]
    ]
    excerpts = dict(zip(spans, folder.excerpts(spans), strict=True))
    wording = {"title_of": _title, "note_on_sources": _note_on_sources}
    write_page(path, "check.html", checked=checked, excerpts=excerpts, **wording)


def _title(finding: Finding) -> str:
    return ", ".join(finding[name] for name in ("file", "doc_id") if name in finding)


def _note_on_sources(finding: Finding, shown: int) -> str:
    """How many there are, unless all are shown."""
    found, listed = finding["source_count"], len(finding["sources"])
    if finding["source_count_is_exact"] and shown == found:
        return ""
    count = f"{found:,}" if finding["source_count_is_exact"] else f"at least {found:,}"
    hints = {
        f"--json and --html show {listed:,}.": shown < listed,
        f"--mirrors {min(found - 1, 1000)} lists those that only repeat what better ones cover.": (
            listed < found
        ),
        "A higher --boilerplate-documents finds more.": not finding["source_count_is_exact"],
    }
    return " ".join([f"Showing {shown:,} of {count} sources.", *filter(hints.get, hints)])


def _lines(finding: Finding, text: str) -> Iterator[str]:
    verdict = "borrowed" if finding["borrowed"] else "not borrowed"
    ignored = finding["ignored_words"]
    yield (
        f"{_title(finding)}: {verdict}. {finding['coverage']:.1%} of its "
        f"{finding['words'] - ignored:,} words match passages of indexed documents."
    )
    if ignored:
        yield f"  Another {ignored:,} words are the template's, and do not count."
    if finding["boilerplate"] >= 0.01:
        yield f"  About {finding['boilerplate']:.0%} is boilerplate that very many documents hold."
    for source in finding["sources"][:_SOURCES_SHOWN]:
        batch = "" if source["batch"] == "default" else f" (batch {source['batch']})"
        yield f"  {source['coverage']:>6.1%}  {source['doc_id']}{batch}"
        if source["signatures"]:
            yield f"          Same signatures: {', '.join(source['signatures'])}"
        longest = sorted(source["passages"], key=lambda each: each["start"] - each["end"])
        for passage in sorted(longest[:_PASSAGES_SHOWN], key=lambda each: each["start"]):
            excerpt = " ".join(text[passage["start"] : passage["end"]].split())
            offsets = "{start}-{end} = {source_start}-{source_end}".format(**passage)
            yield f"          {offsets}  {clipped(excerpt, _EXCERPT_CHARACTERS)}"
        if hidden := len(longest[_PASSAGES_SHOWN:]):
            yield f"          Shorter passages: {hidden:,}"
    if note := _note_on_sources(finding, len(finding["sources"][:_SOURCES_SHOWN])):
        yield f"  {note}"
