"""Running a plan: its stale steps, side by side where they can be."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from pyspark.sql import SparkSession

from spark_jobs.errors import explained
from spark_jobs.pipeline.arrow import start_workers
from spark_jobs.pipeline.batches import Batches
from spark_jobs.pipeline.building import build
from spark_jobs.pipeline.plan import Step
from spark_jobs.pipeline.progress import Progress
from spark_jobs.pipeline.records import Record
from spark_jobs.pipeline.stage import Input
from spark_jobs.pipeline.store import Store

# While one stage plans or commits on the driver, another keeps the executors busy.
_STAGES_AT_ONCE = 3


def execute(
    steps: Sequence[Step], source: Input | None, batches: Batches, store: Store
) -> dict[str, Record]:
    """Bring the steps' tables up to date, and return the record of each stored one."""
    records = {
        name: record
        for step in steps
        for name, record in step.held.items()
        if step.is_current and record
    }
    waiting = [step for step in steps if not step.is_current]
    if not waiting:
        return records
    progress = Progress()

    def run_step(step: Step, inputs: dict[str, Record]) -> dict[str, Record]:
        _make_active(store.session())
        progress.started(step.stage.name)
        with explained():
            written = build(step, inputs, source, batches, store)
        progress.finished(step.stage.name, written[step.stage.name].rows)
        return written

    running: dict[Future[dict[str, Record]], Step] = {}
    with progress.watching(store.session()), ThreadPoolExecutor(_STAGES_AT_ONCE) as threads:
        if len(waiting) > 1 and waiting[0] is steps[0]:
            # Reading tables needs no Python, so the workers can start meanwhile.
            threads.submit(start_workers, store.session())
        while waiting or running:
            unfinished = [*waiting, *running.values()]
            unwritten = {table.name for step in unfinished for table in step.stage.writes}
            # The documents go first: reading them checks the input, and fixes the batches.
            unblocked = [
                step
                for step in waiting
                if unwritten.isdisjoint(step.goal.inputs)
                and (step is steps[0] or steps[0].stage.name not in unwritten)
            ]
            for step in unblocked:
                waiting.remove(step)
                running[threads.submit(run_step, step, dict(records))] = step
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                del running[done]
                records |= done.result()
    in_order = [table.name for step in steps for table in step.stage.writes]
    return {name: records[name] for name in in_order if name in records}


def _make_active(spark: SparkSession) -> None:
    """Through Spark Connect, a Spark ML model talks only to its thread's active session."""
    # There is no public way to activate a session that already exists.
    if activate := getattr(type(spark), "_set_default_and_active_session", None):
        activate(spark)
