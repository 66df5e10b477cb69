"""The error that a user can fix, and its way back from an executor."""

import json
import re

_REMOTE_NOTE = "spark-ngrams user error: "
_REMOTE_PATTERN = re.compile(re.escape(_REMOTE_NOTE) + r'("(?:[^"\\]|\\.)*")')


class UserError(Exception):
    """A wrong call or bad input. The message gives the cause and the fix; a retry cannot help."""


class RemoteUserError(Exception):
    """A `UserError` raised on an executor, in a form that survives Spark's wrapping."""

    def __init__(self, cause: UserError) -> None:
        super().__init__(_REMOTE_NOTE + json.dumps(str(cause)))


def user_error_behind(failure: BaseException) -> UserError | None:
    """The user's mistake that made a Spark job fail, if there is one."""
    if remote := _REMOTE_PATTERN.search(str(failure)):
        return UserError(json.loads(remote[1]))
    return None
