"""What `check` and `--build checks` make of languages, templates, gaps and many sources."""

import json
import os
import random
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import spark_jobs
from spark_jobs.cli import main
from spark_jobs.results.index import Index
from spark_jobs.search.options import CheckOptions
from spark_jobs.text.user_tokenizer import VARIABLE
from tests.corpora import rows_of, write_corpus

pytest.importorskip("fugashi")
pytest.importorskip("icu4py")

PROGRAM = [sys.executable, "-c", "from spark_jobs.cli import main; main()"]


def run(prefix, words):
    return " ".join(f"{prefix}x{number}" for number in range(words))


TASK, HELD, WIDESPREAD, ORIGINAL = run("task", 30), run("held", 40), run("wide", 40), run("o", 50)
FOREIGN = {
    "ja": "昨日の朝、図書館で古い地図を調べてから、友達と駅前の喫茶店へ行きました。",
    "th": "เมื่อวานนี้ฉันไปตลาดกับเพื่อนเพื่อซื้อผลไม้และขนมหวานกลับบ้านให้แม่",
    "fr": "L'homme qu'on attend n'arrive qu'à l'heure d'ouvrir l'atelier d'en face.",
    "tr": "IŞIK ILIK KIŞ SICAK KAPI ALTIN YILDIZ BALIK KIRMIZI AKIL",
}
ESSAYS = {f"essay{number:02}": f"{TASK}. {run(f'e{number}', 150)}" for number in range(30)}
ESSAYS["essay29"] = f"{TASK}. {run('e0', 60)} {run('e29', 90)}"
TEXTS = {
    **FOREIGN,
    **ESSAYS,
    **{f"holder{number}": f"{run(f'h{number}', 20)} {HELD}" for number in range(14)},
    **{f"spread{number}": WIDESPREAD for number in range(55)},
    "original": ORIGINAL,
}
QUERIES = {
    **{f"in {language}": text for language, text in FOREIGN.items()},
    **{name: ESSAYS[name] for name in ("essay01", "essay29")},
    "bilingual": f"{FOREIGN['ja']} {FOREIGN['th']}",
    "held": HELD,
    "under the task": f"{TASK} {WIDESPREAD}",
    "only the task": TASK,
    "long": f"{run('long', 2000)} {TASK} {FOREIGN['fr']}",
}


@pytest.fixture(scope="module")
def output(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checking")
    languages = [name if name in FOREIGN else "en" for name in TEXTS]
    corpus = write_corpus(folder / "in", TEXTS, lang=languages)
    spark_jobs.run(corpus, folder / "out", ["index"], language="lang")
    return folder / "out"


@pytest.fixture
def check(output, tmp_path, capsys):
    def printed(text, *flags, name="query.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        main(["check", str(output), str(tmp_path / name), *map(str, flags)])
        return json.loads(capsys.readouterr().out) if "--json" in flags else capsys.readouterr().out

    return printed


@pytest.fixture
def task(tmp_path):
    (tmp_path / "task.md").write_text(f"# {TASK.upper()}\n")
    return tmp_path / "task.md"


@pytest.mark.parametrize("language", FOREIGN)
def test_a_query_is_read_as_its_source_was(output, check, language):
    [finding] = check(FOREIGN[language], "--json")
    assert (finding["coverage"], finding["sources"][0]["doc_id"]) == (1, language)
    assert (language, finding["words"]) in rows_of(output, "signatures", "doc_id", "words")
    assert check(FOREIGN[language], "--json", "--language", language) == [finding]
    assert not check(FOREIGN[language], "--json", "--language", "en")[0]["borrowed"]


def test_a_text_may_borrow_from_languages_whose_rules_conflict(check):
    text = " ".join(FOREIGN.values())
    [finding] = check(text, "--json")
    found = {source["doc_id"]: source["passages"] for source in finding["sources"]}
    assert found.keys() == FOREIGN.keys() and finding["source_count"] == len(FOREIGN)
    for language, [passage] in found.items():
        assert text[passage["start"] : passage["end"]] == FOREIGN[language].rstrip(".。")


def test_every_batchs_language_counts_and_no_other(spark, tmp_path):
    for batch, language in {"ja": "ja", "fr": "none"}.items():
        corpus = write_corpus(tmp_path / batch, {batch: FOREIGN[batch]})
        spark_jobs.run(corpus, tmp_path / "out", ["index"], batch=batch, language=language)
    index = Index(tmp_path / "out")
    assert index.check(FOREIGN["ja"])["coverage"] == 1
    assert index.check(FOREIGN["fr"], language="fr")["coverage"] == 1


def test_languages_from_folders_count(tmp_path):
    for language in ("ja", "tr"):
        (folder := tmp_path / "in" / language).mkdir(parents=True)
        (folder / "a.txt").write_text(FOREIGN[language], encoding="utf-8")
    spark_jobs.run(tmp_path / "in", tmp_path / "out", ["index"], language_from_folder=True)
    index = Index(tmp_path / "out")
    assert [index.check(FOREIGN[language])["coverage"] for language in ("ja", "tr")] == [1, 1]


def test_an_index_of_the_first_release_is_asked_in_its_own_words(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    finding = Index(tmp_path / "single").check("What is 12,4")
    assert (finding["words"], finding["coverage"], finding["source_count"]) == (4, 1, 2)


def test_a_cut_list_says_how_many_sources_there_are(check, tmp_path):
    [finding] = check(HELD, "--json", "--html", tmp_path / "page.html")
    assert (len(finding["sources"]), finding["source_count"]) == (6, 14)
    assert finding["source_count_is_exact"]
    assert "Showing 6 of 14 sources. --mirrors 13" in (tmp_path / "page.html").read_text()
    assert "Showing 6 of 14 sources. --mirrors 13" in check(HELD)
    assert "Showing 10 of 14 sources. --json and --html show 14.\n" in check(HELD, "--mirrors", 13)
    assert "Showing" not in check(ORIGINAL)

    assert "Showing 6 of at least 51 sources" in check(WIDESPREAD)
    assert "Showing 6 of 55 sources" in check(WIDESPREAD, "--boilerplate-documents", 60)


def test_coverage_counts_the_words_that_match(output):
    index, words, chance = Index(output), ORIGINAL.split(), random.Random(5)
    finding = index.check(" ".join([*words[:20], run("new", 10), *words[30:]]))
    assert (finding["coverage"], len(finding["sources"][0]["passages"])) == (0.8, 1)
    for _ in range(20):
        edited = words.copy()
        for place in (38, 24, 10):
            edited[place : place + chance.randrange(6)] = ["new"] * chance.randrange(12)
        finding = index.check(" ".join(edited))
        expected = (len(edited) - edited.count("new")) / len(edited)
        assert finding["coverage"] == finding["sources"][0]["coverage"] == expected


def test_a_template_is_ignored_but_not_what_is_copied_beside_it(check, task):
    records = "".join(f"{json.dumps({'id': name, 'text': ESSAYS[name]})}\n" for name in ESSAYS)
    flags = "--json", "--each-document", "--exclude-self"
    assert all(each["borrowed"] for each in check(records, *flags, name="essays.jsonl"))

    findings = check(records, *flags, "--ignore", task, name="essays.jsonl")
    assert {(each["words"], each["ignored_words"]) for each in findings} == {(180, 30)}
    borrowed = {each["doc_id"]: each["coverage"] for each in findings if each["sources"]}
    assert borrowed == {"essay00": 60 / 150, "essay29": 60 / 150}
    [passage] = findings[-1]["sources"][0]["passages"]
    assert ESSAYS["essay29"][passage["start"] : passage["end"]] == run("e0", 60)


def test_templates_may_be_several_and_in_any_language(check, task, tmp_path, capsys):
    (tmp_path / "ja.txt").write_text(FOREIGN["ja"], encoding="utf-8")
    text = f"{FOREIGN['ja']} {TASK} {ORIGINAL}"
    printed = check(text, "--ignore", task, "--ignore", tmp_path / "ja.txt")
    assert "100.0% of its 50 words" in printed

    (tmp_path / "short.txt").write_text("Your name:")
    for name, message in {"short.txt": "fewer than 4 words", "absent.txt": "missing"}.items():
        with pytest.raises(SystemExit, match="2"):
            check(text, "--ignore", tmp_path / name)
        assert message in capsys.readouterr().err


def test_several_text_columns_are_joined(check):
    record = json.dumps({"question": run("o", 20), "chat": [{"content": run("new", 20)}]})
    columns = "--text-column", "question", "--text-column", "chat[].content"
    [finding] = check(record, "--json", *columns, name="chat.jsonl")
    assert (finding["words"], finding["coverage"]) == (40, 0.5)


def test_a_csv_file_may_be_written_otherwise_than_the_corpus(check):
    flags = "--json", "--no-header", "--delimiter", "~", "--text-column", "column_2"
    [finding] = check(f'1~"{ORIGINAL}\n', *flags, "--no-quoting", name="a.csv")
    assert (finding["words"], finding["coverage"]) == (50, 1)
    assert check(f'1~"\\"{ORIGINAL}"\n', *flags, "--escape", "\\", name="a.csv")[0]["words"] == 50


def test_python_gets_the_commands_answers(output, check, task):
    corpus = spark_jobs.open(output)
    for text in (FOREIGN["ja"], HELD, WIDESPREAD, ESSAYS["essay29"]):
        [finding] = check(text, "--json", "--ignore", task, "--mirrors", 2)
        del finding["file"]
        assert corpus.check(text, ignore=task, mirrors=2) == finding


def test_a_run_checks_as_the_command_does_and_remembers_the_template(output, task, tmp_path):
    found, index = tmp_path / "found", Index(output)
    options = CheckOptions(exclude_self=True, ignore=task)
    languages = {name: {"in fr": "fr", "held": "de", "in ja": "zh"}.get(name) for name in QUERIES}
    queries = write_corpus(tmp_path / "one", QUERIES, lang=list(languages.values()))
    given = {"against": output, "exclude_self": True, "ignore": task, "language": "lang"}
    spark_jobs.run(queries, found, ["checks"], batch="one", task_memory="256k", **given)
    assert rows_of(found, "segments")
    rows = {row["doc_id"]: row for row in rows_of(found, "checks")}
    assert rows == {
        name: {"doc_id": name, "batch": "one"}
        | index.check(text, options, doc_id=name, language=languages[name])
        for name, text in QUERIES.items()
    }
    coverages = {name: row["coverage"] for name, row in rows.items() if row["borrowed"]}
    whole = dict.fromkeys([*(f"in {each}" for each in FOREIGN), "held", "under the task"], 1)
    assert coverages.pop("bilingual") > 0.9
    assert coverages == whole | {"essay29": 0.4}

    task.unlink()
    later = write_corpus(tmp_path / "two", {"late": TASK})
    spark_jobs.run(later, found, ["checks"], batch="two", language="en")
    assert ("late", 30, 0) in rows_of(found, "checks", "doc_id", "ignored_words", "coverage")


def test_a_users_tokenizer_may_import_pandas(spark, tmp_path):
    (tmp_path / "own.py").write_text(
        "import pandas\n\ndef cut(text):\n    return pandas.Series([text]).str.split('|')[0]\n"
    )
    text, tokenizer = ORIGINAL.replace(" ", "-a|"), f"{tmp_path / 'own.py'}:cut"
    corpus = write_corpus(tmp_path / "in", {"original": text})
    spark_jobs.run(corpus, tmp_path / "out", ["index"], tokenizer=tokenizer)
    (tmp_path / "query.txt").write_text(text)
    call = [*PROGRAM, "check", tmp_path / "out", tmp_path / "query.txt", "--json"]
    [finding] = json.loads(subprocess.check_output(call, env=os.environ | {VARIABLE: tokenizer}))
    assert (finding["words"], finding["coverage"]) == (50, 1)


def test_a_closed_pipe_ends_it_quietly(output, tmp_path):
    (tmp_path / "query.txt").write_text(HELD)
    reading, writing = os.pipe()
    os.close(reading)
    call = [*PROGRAM, "check", output, *[tmp_path / "query.txt"] * 9, "--json", "--language", "en"]
    ended = subprocess.run(call, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (0, b"")
