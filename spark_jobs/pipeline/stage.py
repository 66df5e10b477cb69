"""The stage contract: what a stage reads, writes and is configured by."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from spark_jobs.options import Options
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.tables import Table

_Tables = Table | str | Sequence[Table | str]

Scope = Literal["corpus", "batch", "history", "growing"]
"""What a stage's rows depend on, and so how much of it a new batch makes it do again.

- `corpus`: anything that it reads. It is rebuilt whole.
- `batch`: a batch's rows depend only on that batch's rows in what it reads. It is given just the
  batches that changed, and its tables, which need a `batch` column, grow by them.
- `history`: a batch's rows depend on that batch and on those that arrived before it. It is given
  everything, and returns the rows of `Workspace.stale_batches`.
- `growing`: it is rebuilt whole, but from `Workspace.previous`, and only adds to what that said.
  So the old batches of the stages that read it stay valid.
"""


class Input:
    """Data from outside the pipeline. A stage asks for it by a parameter of this type."""

    fingerprint: str
    """Changes whenever the data may have."""


@dataclass(frozen=True)
class Stage:
    """A function from DataFrames and options to DataFrames, with the tables on both sides.

    The function's first parameters receive the tables in `reads`. Each later one is filled by
    its annotation: a group of `Options`, the `Workspace` or the `Input`. The function returns a
    DataFrame for each table in `writes`. It may return None for any but the first: that table
    has no rows, is not stored, and reaches its readers as None.
    """

    function: Callable[..., Any]
    reads: tuple[Table, ...]
    writes: tuple[Table, ...]
    declared_reads: tuple[Table, ...]
    """`reads` as the function knows them, before any rewiring."""

    version: int | str = 1
    """Raised when the same inputs and options give another table than before."""

    scope: Scope = "corpus"
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Option values that hold for this stage, whatever the run says."""

    unread: int = 0
    """How many of the function's last tables are not read, and reach it as None."""

    origin: str | None = None
    """Where the user defined or wired the stage. None for a standard one."""

    @property
    def name(self) -> str:
        return self.writes[0].name

    @property
    def function_name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def label(self) -> str:
        """The stage, in a message."""
        return f"{self.function_name} ({self.origin or 'a standard stage'})"

    @property
    def parameters(self) -> dict[str, type]:
        """The parameters after the tables, and their types."""
        declared = inspect.signature(self.function, eval_str=True).parameters.values()
        return {
            each.name: each.annotation for each in list(declared)[len(self.reads) + self.unread :]
        }

    @property
    def option_groups(self) -> list[type[Options]]:
        return [kind for kind in self.parameters.values() if issubclass(kind, Options)]

    @property
    def shared_options(self) -> list[str]:
        """Those that are the same in every batch."""
        groups = [group for group in self.option_groups if not group.may_differ_between_batches]
        return [option for group in groups for option in group.model_fields]

    def option_values(self, settings: Settings) -> dict[str, Any]:
        return settings.overridden(self.fixed).values(self.option_groups)

    @property
    def reads_input(self) -> bool:
        return any(issubclass(kind, Input) for kind in self.parameters.values())

    def without_last_table(self) -> Self:
        """The same work, for a run whose options need no such table."""
        return replace(
            self, reads=self.reads[:-1], declared_reads=self.declared_reads[:-1], unread=1
        )

    def rewired(self, tables: Mapping[Table, Table], **fixed: Any) -> Self:
        """The same work on other tables, or with some options fixed."""
        return replace(
            self,
            reads=tuple(tables.get(table, table) for table in self.reads),
            writes=tuple(tables.get(table, table) for table in self.writes),
            fixed={**self.fixed, **fixed},
        )


def stage(
    *,
    reads: _Tables = (),
    writes: _Tables,
    scope: Scope = "corpus",
    version: int = 1,
) -> Callable[[Callable[..., Any]], Stage]:
    """Make a function a `Stage`. A name stands for a table with whichever columns it has."""
    inputs, outputs = _declared(reads), _declared(writes)
    return lambda function: Stage(function, inputs, outputs, inputs, version, scope)


def _declared(tables: _Tables) -> tuple[Table, ...]:
    listed = [tables] if isinstance(tables, Table | str) else tables
    return tuple(table if isinstance(table, Table) else Table(table) for table in listed)
