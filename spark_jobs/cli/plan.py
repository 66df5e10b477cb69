"""`spark-ngrams plan`."""

from spark_jobs.cli.job_arguments import job_from, job_parser


def main(arguments: list[str]) -> None:
    for step in job_from(job_parser("plan").parse_args(arguments)).plan():
        state = "up to date" if step.is_current else "would run"
        reads = ", ".join(table.name for table in step.stage.reads) or "the input"
        print(f"{step.stage.name:<20} {state:<12} from {reads}")
