"""Names that Delta accepts, with the input's own kept in each field's metadata."""

import re

from pyspark.sql import types as T

from spark_jobs.pipeline.tables import ORIGINAL_NAME

_REFUSED_BY_DELTA = re.compile(r"[ ,;{}()\n\t=]")


def storable_name(name: str) -> str:
    return _REFUSED_BY_DELTA.sub("_", name) or "_"


def storable_names(names: list[str]) -> list[str]:
    """Delta ignores letter case. A name that is taken gets a further `_`."""
    first_spellings = {name.lower(): name for name in reversed(names)}
    taken = set(first_spellings)
    storable = []
    for own in names:
        name = storable_name(own)
        if name != own or first_spellings[own.lower()] != own:
            while name.lower() in taken:
                name += "_"
        taken.add(name.lower())
        storable.append(name)
    return storable


def storable_type(kind: T.DataType) -> T.DataType:
    if isinstance(kind, T.StructType):
        struct = T.StructType()
        for own, name in zip(kind, storable_names(kind.names), strict=True):
            metadata = {} if name == own.name else {ORIGINAL_NAME: own.name}
            struct.add(name, storable_type(own.dataType), metadata=metadata)
        return struct
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(storable_type(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(storable_type(kind.keyType), storable_type(kind.valueType))
    return kind
