"""The command line: finding the command, and turning its end into an exit status."""

import sys
from collections.abc import Sequence
from importlib import import_module

from spark_jobs.errors import RunError, UserError
from spark_jobs.terminal import printable

# Each is a module here with a `main(arguments)`. Only the one that is called is imported.
COMMANDS = {
    "run": "build results from a corpus (the default)",
    "plan": "check a run's options, and show which stages would run",
    "status": "show an output's tables, settings and timings",
    "top": "show the most frequent n-grams",
    "count": "show how often phrases occur",
    "check": "show which indexed documents a new text borrows from",
    "export": "write counts in the formats that other tools read",
    "report": "write one page about everything that was built",
    "compact": "merge the small files of many batches, and delete old versions' files",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Returns on success, because even `sys.exit(0)` can fail a Databricks wheel task."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    command = "run" if arguments[0].startswith("-") else arguments.pop(0)
    try:
        if command not in COMMANDS:
            raise UserError(
                f"There is no command {command!r}. Choose from {', '.join(COMMANDS)}, "
                "or give a corpus with --input."
            )
        import_module(f"spark_jobs.cli.{command}").main(arguments)
    except (UserError, RunError) as failure:
        message = "\n".join(map(printable, str(failure).splitlines()))
        print(f"spark-ngrams: {message}", file=sys.stderr)
        sys.exit(2 if isinstance(failure, UserError) else 1)
