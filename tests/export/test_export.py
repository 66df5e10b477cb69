import gzip
import shutil
import subprocess
import tarfile
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import spark_jobs
from spark_jobs.cli import main
from spark_jobs.export import text_files, web1t
from spark_jobs.text import user_tokenizer
from tests.association_oracles import runs_of
from tests.corpora import rows_of, write_corpus, zipf_words
from tests.model_oracles import largest_gap, read_arpa, stored_model
from tests.oracles import ngram_counts

FORMULAS = ("=sum(a1)", "+a1", "-a1", "@a1", '"=a1"')
ODD_WORDS = ["<s>", "</s>", "<unk>", "\\<s>", *FORMULAS, '"quoted', "\\n", "Z", "é", "｡", "𝒜"]


def corpus():
    random = Random(3)
    sentences = [" ".join(zipf_words(random, random.randint(1, 9), 900)) for _ in range(400)]
    return {
        "long": "\n\n".join(sentences[:300]),
        **{f"d{first}": "\n\n".join(sentences[first : first + 5]) for first in range(300, 400, 5)},
        "odd": " ".join(ODD_WORDS * 9),
        "empty": "",
    }


TEXTS = corpus()


def expected_lines(documents, shortest=1, longest=3):
    """In the order of the n-grams."""
    counts = ngram_counts(documents, shortest, longest)
    return [f"{' '.join(ngram)}\t{count}" for ngram, (count, _) in sorted(counts.items())]


def by_count(lines):
    return sorted(lines, key=lambda line: -int(line.split("\t")[1]))


def lines_in(path):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return content.decode().split("\n")[:-1]


def export(output, layout, to, *options):
    main(["export", str(output), "--format", layout, "--to", str(to), *options])
    return to


@pytest.fixture(scope="module")
def output(spark, tmp_path_factory):
    source = write_corpus(tmp_path_factory.mktemp("corpus"), TEXTS, files=2)
    folder = tmp_path_factory.mktemp("output")
    spark_jobs.run(source, folder, ["ngrams"], tokenizer="whitespace", task_memory="64k")
    assert rows_of(folder, "segments")
    return folder


@pytest.fixture(scope="module")
def lines():
    return expected_lines([[text.split()] for text in TEXTS.values()])


@pytest.fixture
def many_tasks(spark, monkeypatch):
    monkeypatch.setattr(text_files, "BYTES_PER_LINE", 2**17)
    setting = "spark.sql.shuffle.partitions"
    before = spark.conf.get(setting)
    spark.conf.set(setting, "5")
    yield
    spark.conf.set(setting, before)


def test_tsv_and_srilm_have_their_orders_and_the_text_as_it_is(output, lines, tmp_path, many_tasks):
    folder = tmp_path / "new [1] 100%"
    assert lines_in(export(output, "tsv", folder / "counts.tsv", "--raw")) == by_count(lines)
    assert lines_in(export(output, "srilm", folder / "counts.gz")) == lines
    assert len(list(folder.iterdir())) == 2


def test_stored_counts_are_exported_without_writing_to_the_output(output, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in [output, *output.rglob("*")]}

    before = state()
    export(output, "web1t", tmp_path / "web1t")
    assert state() == before
    assert [path.name for path in tmp_path.iterdir()] == ["web1t"]


def test_tsv_keeps_a_spreadsheet_from_seeing_formulas(output, lines, tmp_path, capsys, many_tasks):
    expected = ["'" * line.startswith(FORMULAS) + line for line in by_count(lines)]
    assert lines_in(export(output, "tsv", tmp_path / "counts.tsv")) == expected
    assert f"before {3 * len(FORMULAS)} that" in capsys.readouterr().out


@pytest.mark.oracle
def test_web1t_fills_each_file_and_indexes_it(output, lines, tmp_path, monkeypatch, many_tasks):
    monkeypatch.setattr(web1t, "LINES_PER_FILE", 500)
    folder = export(output, "web1t", tmp_path)
    words = [line for line in lines if " " not in line]
    assert lines_in(folder / "1gms/vocab.gz") == words
    assert lines_in(folder / "1gms/vocab_cs.gz") == by_count(words)
    assert lines_in(folder / "1gms/total") == [str(len(" ".join(TEXTS.values()).split()))]
    for length in (2, 3):
        of_length = [line for line in lines if line.count(" ") == length - 1]
        files = {
            f"{length}gm-{first // 500:04}.gz": of_length[first : first + 500]
            for first in range(0, len(of_length), 500)
        }
        assert len(files) > 2
        assert {file.name: lines_in(file) for file in folder.glob(f"{length}gms/*.gz")} == files
        assert lines_in(folder / f"{length}gms/{length}gm.idx") == [
            f"{name}\t{content[0].split(chr(9))[0]}" for name, content in files.items()
        ]


def test_the_total_of_web1t_has_markers_and_rare_words(spark, tmp_path):
    source = write_corpus(tmp_path / "corpus", {"one": "The cat sat.\n\nThe cat ran."})
    options = {"n": 1, "min_count": 2, "language": "en", "stop_words": "builtin"}
    spark_jobs.run(source, tmp_path / "output", ["ngrams"], **options)
    folder = export(tmp_path / "output", "web1t", tmp_path / "web1t")
    assert lines_in(folder / "1gms/vocab.gz") == ["cat\t2"]
    assert lines_in(folder / "1gms/total") == ["4"]
    export(tmp_path / "output", "web1t", folder, "--sentence-markers", "--overwrite")
    assert lines_in(folder / "1gms/total") == ["8"]


def test_markers_are_never_merged_with_text(output, tmp_path):
    counts = Counter(word for text in TEXTS.values() for word in text.split())
    known = sorted(counts, key=lambda word: (-counts[word], word))[:60]
    assert set(ODD_WORDS) < set(known)
    escaped = {word: f"\\{word}" for word in ODD_WORDS[:4]}
    spelled = {word: escaped.get(word, word) for word in known}
    documents = [
        [["<s>", *(spelled.get(word, "<unk>") for word in run), "</s>"] for run in runs_of(text)]
        for text in (text.replace("｡ ", "｡\n\n") for text in TEXTS.values())  # A full stop.
    ]
    options = "--sentence-markers", "--vocabulary-size", "60"
    assert lines_in(export(output, "srilm", tmp_path / "c", *options)) == expected_lines(documents)
    assert not (output / "_spark_ngrams_scratch").exists()


def test_an_older_output_is_counted_again_in_its_own_words(spark, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "older-words.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    marked = lines_in(export(tmp_path / "older", "srilm", tmp_path / "c", "--sentence-markers"))
    words = {line for line in marked if " " not in line and "s>" not in line}
    vocabulary = rows_of(tmp_path / "older", "vocabulary", "word", "count")
    assert words == {f"{word}\t{count}" for word, count in vocabulary}
    assert "3 5\t2" in marked


def test_a_users_tokenizer_is_named_again_only_to_count_again(spark, tmp_path, monkeypatch, capsys):
    (tmp_path / "own.py").write_text("def cut(text):\n    return text.split('|')\n")
    output, tokenizer = tmp_path / "output", f"{tmp_path / 'own.py'}:cut"
    source = write_corpus(tmp_path / "corpus", {"one": "a-b|c"})
    spark_jobs.run(source, output, ["ngrams"], n=1, tokenizer=tokenizer)
    user_tokenizer.NAMED_TOKENIZERS.clear()  # As in a new process.

    assert lines_in(export(output, "srilm", tmp_path / "plain")) == ["a-b\t1", "c\t1"]
    arguments = output, "srilm", tmp_path / "marked", "--sentence-markers"
    with pytest.raises(SystemExit, match="2"):
        export(*arguments)
    assert user_tokenizer.VARIABLE in capsys.readouterr().err
    monkeypatch.setenv(user_tokenizer.VARIABLE, tokenizer)
    assert lines_in(export(*arguments)) == ["</s>\t1", "<s>\t1", "a-b\t1", "c\t1"]


def test_counts_with_other_options_than_the_outputs_are_refused(output, tmp_path, capsys):
    copy = shutil.copytree(output, tmp_path / "output")
    spark_jobs.run(None, copy, ["documents"], min_count=2)
    for layout in ("tsv", "csv"):
        with pytest.raises(SystemExit, match="2"):
            export(copy, layout, tmp_path / "counts", "--table", "ngrams")
        assert "out of date" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"), [((), "--overwrite"), (("--vocabulary-size", "0"), "--vocabulary-size")]
)
def test_a_refusal_leaves_the_file(output, tmp_path, capsys, options, message):
    (tmp_path / "counts").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        export(output, "tsv", tmp_path / "counts", *options)
    assert message in capsys.readouterr().err
    assert (tmp_path / "counts").read_text() == "mine"


def test_a_model_is_exported_as_arpa(tmp_path, capsys):
    source, output = write_corpus(tmp_path / "corpus", {"one": "The cat sat."}), tmp_path / "output"
    spark_jobs.run(source, output, ["model"], n=2, discount_fallback=True)
    model = read_arpa(
        gzip.decompress(export(output, "arpa", tmp_path / "a.gz").read_bytes()).decode()
    )
    assert largest_gap(model, stored_model(output)) < 1e-7
    assert f"Wrote {len(model)} n-grams" in capsys.readouterr().out


def test_a_folder_without_counts_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        export(tmp_path, "tsv", tmp_path / "counts")
    assert "--build ngrams" in capsys.readouterr().err


@pytest.mark.slow
def test_batches_stale_counts_and_a_format_that_needs_words(spark, tmp_path, capsys):
    output = tmp_path / "output"
    for batch, text in {"one": "a a <s>", "two": "c c c <s> <s>"}.items():
        source = write_corpus(tmp_path / batch, {"same": text})
        spark_jobs.run(source, output, ["ngrams"], batch=batch, n=2, tokenizer="whitespace")
    folder = export(output, "web1t", tmp_path / "web1t", "--vocabulary-size", "2")
    assert lines_in(folder / "1gms/vocab.gz") == ["<s>\t3", "<unk>\t2", "c\t3"]

    spark_jobs.run(None, output, ["vocabulary"], tokenizer="words")
    with pytest.raises(SystemExit, match="2"):
        export(output, "tsv", tmp_path / "counts")
    assert "out of date" in capsys.readouterr().err


@pytest.mark.slow
def test_an_empty_corpus_gives_empty_files(spark, tmp_path):
    output = tmp_path / "output"
    spark_jobs.run(write_corpus(tmp_path / "corpus", {"empty": ""}), output, ["ngrams"])
    assert lines_in(export(output, "srilm", tmp_path / "counts", "--sentence-markers")) == []
    assert lines_in(export(output, "web1t", tmp_path / "web1t") / "1gms/vocab.gz") == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("irstlm"), reason="needs Debian's package irstlm")
def test_counts_with_markers_equal_irstlm(spark, tmp_path):
    sentences = [" ".join(run) for key in TEXTS if key != "odd" for run in runs_of(TEXTS[key])]
    source = write_corpus(tmp_path / "corpus", {"all": "\n".join(sentences)})
    spark_jobs.run(source, tmp_path / "output", ["ngrams"], n=3, boundary="line")
    ours = lines_in(export(tmp_path / "output", "srilm", tmp_path / "ours", "--sentence-markers"))

    (tmp_path / "text").write_text("".join(f"<s> {each} </s>\n" for each in sentences))
    command = ["irstlm", "ngt", "-i=text", "-n=3", "-gooout=y", "-o=theirs"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    # IRSTLM reads its input as one stream, so it also counts across the ends of sentences.
    theirs = [line.split() for line in lines_in(tmp_path / "theirs")]
    inside = [row for row in theirs if "<s>" not in row[1:3] and "</s>" not in row[:2]]
    assert len(ours) > 1000
    assert ours == sorted(f"{' '.join(row[:3])}\t{row[3]}" for row in inside)
