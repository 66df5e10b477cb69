"""How a table lies on disk: its Delta and Parquet properties, and its column types."""

from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DataType, MapType, StringType, StructType

from spark_jobs.pipeline.records import FORMAT_VERSION
from spark_jobs.pipeline.tables import Table


def table_properties(table: Table, column_types: dict[str, str]) -> dict[str, str]:
    has_large_values = table.schema is None or any(
        name == "text" or kind == "binary" for name, kind in column_types.items()
    )
    pruned = ",".join(map(quoted, table.prune_by))
    return {
        "spark_ngrams.format_version": str(FORMAT_VERSION),
        # Any Delta reader opens a table without these two features.
        "delta.enableDeletionVectors": "false",
        "delta.columnMapping.mode": "none",
        # The record is in the log, and has to outlive any amount of maintenance.
        "delta.logRetentionDuration": "interval 36500 days",
        **(
            {"delta.dataSkippingStatsColumns": pruned}
            if pruned
            else {"delta.dataSkippingNumIndexedCols": "0"}
        ),
        # Delta hands a table's properties to the Parquet writer, but not the writer's options.
        "parquet.block.size": str(table.row_group_bytes),
        # By default it buffers a hundred rows before it looks at their size.
        **({"parquet.page.size.row.check.min": "1"} if has_large_values else {}),
        "parquet.size.statistics.enabled": "false",
        **{f"parquet.enable.dictionary#{name}": "false" for name in table.distinct},
        **{
            f"parquet.column.statistics.enabled#{name}": "false"
            for name in column_types
            if name in table.distinct + table.unbounded and name not in table.prune_by
        },
    }


def with_plain_strings(rows: DataFrame) -> DataFrame:
    """Spark Connect names even the default collation, and other Delta readers refuse any."""
    casts = [(quoted(column.name), _plain_type(column.dataType)) for column in rows.schema]
    return rows.selectExpr(
        *(f"CAST({name} AS {kind}) AS {name}" if "string" in kind else name for name, kind in casts)
    )


def _plain_type(kind: DataType) -> str:
    if isinstance(kind, StructType):
        fields = (f"{quoted(field.name)}: {_plain_type(field.dataType)}" for field in kind)
        return f"struct<{', '.join(fields)}>"
    if isinstance(kind, ArrayType):
        return f"array<{_plain_type(kind.elementType)}>"
    if isinstance(kind, MapType):
        return f"map<{_plain_type(kind.keyType)}, {_plain_type(kind.valueType)}>"
    return "string" if isinstance(kind, StringType) else kind.simpleString()


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
