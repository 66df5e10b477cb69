"""A plan as text: a line for each stage, or a Mermaid flowchart."""

from collections.abc import Iterator, Sequence

from spark_jobs.pipeline.plan import Step


def listing(steps: Sequence[Step]) -> Iterator[str]:
    width = max(20, *(len(step.stage.name) for step in steps))
    for step in steps:
        stage = step.stage
        state = "up to date" if step.is_current else "would run"
        reads = [table.name for table in stage.reads] + ["the input"] * stage.reads_input
        others = ", ".join(table.name for table in stage.writes[1:])
        parts = [
            f"from {', '.join(reads) or 'nothing'}",
            others and f"also writes {others}",
            stage.origin and f"by {stage.function_name} ({stage.origin})",
        ]
        yield f"{stage.name:<{width}} {state:<12} {'; '.join(filter(None, parts))}"


def mermaid(steps: Sequence[Step]) -> Iterator[str]:
    """Stages are boxes and tables cylinders. Ids have prefixes, because `end` is a keyword."""
    yield "flowchart TD"
    yield '    input[/"input"/]'
    for step in steps:
        stage, box = step.stage, f"stage_{step.stage.name}"
        state = "current" if step.is_current else "stale"
        yield f'    {box}["{stage.function_name.strip("<>")}"]:::{state}'
        if stage.reads_input:
            yield f"    input --> {box}"
        for table in stage.reads:
            yield f"    table_{table.name} --> {box}"
        for table in stage.writes:
            level = f"<br/>by {table.level}" if table.level else ""
            yield f'    {box} --> table_{table.name}[("{table.name}{level}")]'
    yield "    classDef current fill:#d9f0d3,color:#000"
    yield "    classDef stale fill:#fde0b2,color:#000,stroke-dasharray:4"
