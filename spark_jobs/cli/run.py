"""`spark-ngrams run`."""

from spark_jobs.cli.job_arguments import job_from, job_parser
from spark_jobs.summary import summary


def main(arguments: list[str]) -> None:
    print(summary(job_from(job_parser("run").parse_args(arguments)).run()))
