import pyarrow as pa


def noise_in(wordings):
    return pa.nulls(len(wordings.leaders), pa.string())
