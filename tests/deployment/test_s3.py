"""Input and output on an S3-compatible server."""

import pytest
from pyarrow import fs

from spark_jobs.launch import files
from spark_jobs.results.output import OutputFolder
from tests.corpora import write_corpus
from tests.deployment import software
from tests.deployment.expected import FIRST_DAY, OPTIONS, SECOND_DAY, assert_as_a_clean_run
from tests.deployment.running import SCRIPT, SPARK_SUBMIT, confs, free_port, is_listening

pytestmark = [pytest.mark.slow, pytest.mark.engine("spark")]

KEY, SECRET, REGION = "made-up-key", "made-up-secret", "us-east-1"
SERVER = """
import sys, moto.server, werkzeug
s3 = moto.server.create_backend_app("s3")
werkzeug.run_simple("127.0.0.1", int(sys.argv[1]), s3, threaded=True)
"""


@pytest.fixture
def endpoint(start):
    moto, port = software.environment("moto", "moto[s3]", "flask", "flask-cors"), free_port()
    server = start(moto / "python", "-I", "-c", SERVER, port)
    server.wait_for(lambda: is_listening(port))
    return f"http://127.0.0.1:{port}"


@pytest.fixture
def s3(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    keys = {"access_key": KEY, "secret_key": SECRET, "region": REGION}
    client = fs.S3FileSystem(**keys, endpoint_override=endpoint, allow_bucket_creation=True)
    client.create_dir("corpus")
    return client


@pytest.fixture
def submit(start, endpoint):
    [hadoop] = files.spark_home().glob("jars/hadoop-client-api-*.jar")
    hadoop_aws = software.packages(f"org.apache.hadoop:hadoop-aws:{hadoop.stem.split('-')[-1]}")
    # Two first downloads into one Ivy cache would spoil each other.
    start(SPARK_SUBMIT, *hadoop_aws, SCRIPT, "--help").succeeds()
    settings = {
        "endpoint": endpoint,
        "endpoint.region": REGION,
        "path.style.access": "true",
        "access.key": KEY,
        "secret.key": SECRET,
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    s3a = confs({f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()})

    def submit(day):
        places = ["--input", f"s3a://corpus/{day}", "--output", "s3a://corpus/out"]
        return start(SPARK_SUBMIT, *hadoop_aws, *s3a, SCRIPT, *places, "--batch", day, *OPTIONS)

    return submit


def test_two_runs_start_on_s3_and_take_turns(s3, submit, tmp_path):
    days = {"monday": FIRST_DAY, "tuesday": {f"{key}.txt": it for key, it in SECOND_DAY.items()}}
    parquet = write_corpus(tmp_path / "monday", FIRST_DAY, files=2)
    fs.copy_files(str(parquet), "corpus/monday", destination_filesystem=s3)
    for name, text in days["tuesday"].items():
        with s3.open_output_stream(f"corpus/tuesday/{name}") as file:
            file.write(text.encode())

    drivers = {day: submit(day) for day in days}
    for driver in drivers.values():
        driver.status()
    # The second waits for its turn, or gives up before it has written anything.
    for day, driver in drivers.items():
        if driver.status():
            assert "Another run is writing" in driver.output, driver.output[-6000:]
            assert "building" not in driver.output
            submit(day).succeeds()

    for entry in s3.get_file_info(fs.FileSelector("corpus/out", recursive=True)):
        if entry.is_file:
            copy = tmp_path / entry.path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(s3.open_input_file(entry.path).read())
    output = tmp_path / "corpus" / "out"
    in_order = OutputFolder(output).manifests["documents"].batches
    assert sorted(in_order) == sorted(days)
    assert_as_a_clean_run(output, {day: days[day] for day in in_order})
    assert not list(output.glob("_*"))
