"""The error that a user can fix, and its way back from an executor."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

_REMOTE_NOTE = "spark-ngrams user error: "
_REMOTE_PATTERN = re.compile(re.escape(_REMOTE_NOTE) + r'("(?:[^"\\]|\\.)*")')


class UserError(Exception):
    """A wrong call or bad input. The message gives the cause and the fix; a retry cannot help."""


class RunError(Exception):
    """A failure whose cause is known and is not the user's input. A retry may help."""


class RemoteUserError(Exception):
    """A `UserError` raised on an executor, in a form that survives Spark's wrapping."""

    def __init__(self, cause: UserError) -> None:
        super().__init__(_REMOTE_NOTE + json.dumps(str(cause)))


@contextmanager
def explained() -> Iterator[None]:
    """Replace a Spark job's failure by its cause, where that is known."""
    try:
        yield
    except (UserError, RunError):
        raise
    except Exception as failure:
        text = str(failure)
        if remote := _REMOTE_PATTERN.search(text):
            raise UserError(json.loads(remote[1])) from None
        if "No space left on device" in text:
            raise RunError(
                "A disk is full: the output's, or that of spark.local.dir. Make room and run "
                "again; finished tables are kept."
            ) from failure
        if re.search(r"DELTA_CONCURRENT|DELTA_METADATA_CHANGED|DELTA_PROTOCOL_CHANGED", text):
            raise RunError("Another run is writing to this output. Try again later.") from failure
        raise
