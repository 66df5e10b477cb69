"""A run's option values, checked and handed out in groups."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from spark_jobs.errors import UserError
from spark_jobs.options import Options
from spark_jobs.terminal import flag, nearest


class Settings:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = {name: value for name, value in given.items() if value is not None}

    def __getitem__[Group: Options](self, group: type[Group]) -> Group:
        values = {name: self._given[name] for name in group.model_fields if name in self._given}
        try:
            return group(**values)
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if not problem["loc"]:
                raise UserError(reason) from None
            name = str(problem["loc"][0])
            raise UserError(f"{flag(name)} {values.get(name)}: {reason}.") from None

    def get(self, option: str) -> Any:
        """As it was given, unchecked."""
        return self._given.get(option)

    def __contains__(self, option: str) -> bool:
        return option in self._given

    def values(self, groups: Iterable[type[Options]]) -> dict[str, Any]:
        """Every option of these groups, as JSON values."""
        dumps = (self[group].model_dump(mode="json") for group in groups)
        return {name: value for dump in dumps for name, value in dump.items()}

    def overridden(self, values: Mapping[str, Any]) -> "Settings":
        return Settings({**self._given, **values})

    def check(self, groups: Iterable[type[Options]]) -> None:
        """Refuse an impossible value, and an option that no group knows."""
        known = [name for group in groups for name in type(self[group]).model_fields]
        for name in sorted(self._given.keys() - known):
            hint = nearest(flag(name), map(flag, known))
            raise UserError(f"There is no option {flag(name)}.{hint}")
