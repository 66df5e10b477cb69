import json
import random

import pytest

import spark_jobs
from spark_jobs import cli
from tests.corpora import write_corpus, zipf_words

MARKUP = '</div><script>document.title="run"</script><img src=x><b>{{ 7 * 7 }}'


@pytest.fixture(scope="session")
def texts():
    draw = random.Random(5)
    page = " ".join(zipf_words(draw, 120))
    huge = " ".join(zipf_words(draw, 900))
    notice = "Never unplug the {} cable while the green light of the unit is still on."
    return {
        **{f"d{number}": " ".join(zipf_words(draw, 100)) for number in range(40)},
        f"page {MARKUP}": f"{page} {MARKUP} ending",
        "page copy": f"{page} {MARKUP} ending",
        "page changed": f"{page} {MARKUP} <i>",
        "huge": f"{huge} former {page}",
        "huge changed": f"{huge} latter {page}",
        "power": f"{notice.format('power')} Café don’t 東京 \x1b[2J",
        "data": f"{notice.format('data')} cafe\u0301 DON'T {'long' * 400}",
        "echo": "echo " * 30,
        "empty": "",
    }


@pytest.fixture(scope="session")
def output(spark, texts, tmp_path_factory):
    """Many small blocks and ranges, a dictionary with a tail, and documents in segments."""
    folder = tmp_path_factory.mktemp("results")
    corpus, output = write_corpus(folder / "in", texts), folder / "out 100%25 <é>"
    build = ["ngrams", "duplicates"]
    spark_jobs.run(str(corpus), output=str(output), build=build, n="1-10", task_memory="128k")
    return output


@pytest.fixture(scope="session")
def with_everything(spark, texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    corpus, build = write_corpus(folder / "in", texts), ["ngrams", "collocations", "phrases"]
    options = {"n": "1-3", "min_count": 2, "boundary": "document"}
    spark_jobs.run(str(corpus), output=str(folder / "out"), build=[*build, "repeats"], **options)
    return folder / "out"


@pytest.fixture
def command(capsys):
    """Runs a command, and gives what it printed; parsed, if that is JSON."""

    def command(*arguments):
        capsys.readouterr()
        cli.main(list(map(str, arguments)))
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return command


@pytest.fixture
def refusal(command, capsys):
    """Runs a command that must end as a user's mistake, and gives its message."""

    def refusal(*arguments):
        with pytest.raises(SystemExit, match="2"):
            command(*arguments)
        return capsys.readouterr().err

    return refusal
