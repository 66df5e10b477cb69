"""The clusterer: k-means, which gives the same clusters on any partitioning and engine.

Its start and its floating-point sums follow the order of the documents. So it is fitted to a
bounded sample that the ids alone choose, in one sorted partition. Then all documents are assigned.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.clusters.options import ClusterOptions
from spark_jobs.clusters.spherical_kmeans import fit_centres
from spark_jobs.clusters.vectors import DIMENSIONS, VECTORS, small_table
from spark_jobs.clusters.weights import flattened, nearest_centres
from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.kernels.arrays import Array, unpack
from spark_jobs.pipeline.mapping import Rows, map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace

CLUSTERS = Table(
    "clusters",
    columns(doc_id="string", batch="string", cluster_id="int32", similarity="float64"),
    distinct=("doc_id", "similarity"),
    level="document",
)
CENTRES = Table(
    "cluster_centres",
    columns(cluster_id="int32", dimension="int32", weight="float64"),
    distinct=("weight",),
)

_FITTED = columns(place="int32", centre="binary")


@stage(reads=[VECTORS, DIMENSIONS], writes=[CLUSTERS, CENTRES], version=2)
def find_clusters(
    vectors: DataFrame, dimensions: DataFrame, options: ClusterOptions, work: Workspace
) -> tuple[DataFrame, DataFrame]:
    """Vectors in; each document's cluster out. The largest cluster of the sample is number 0."""
    size = work.manifest(DIMENSIONS).rows
    centres = _fitted_centres(vectors, size, options, work) if size else np.zeros((0, 0))
    by_dimension = np.ascontiguousarray(centres.T)

    def assign(rows: pa.RecordBatch) -> Rows:
        keys = {name: rows[name] for name in DOCUMENT_KEY}
        return keys | nearest_centres(rows["dimensions"], rows["weights"], by_dimension)

    cluster, dimension = np.nonzero(centres)
    weights = {"cluster_id": cluster, "dimension": dimension, "weight": centres[cluster, dimension]}
    clusters = map_each(vectors, assign, CLUSTERS.schema)
    return clusters, small_table(weights, CENTRES, work)


def _fitted_centres(
    vectors: DataFrame, size: int, options: ClusterOptions, work: Workspace
) -> Array:
    """A row of length 1 for each cluster."""

    def fit(_: int, in_order: Iterator[pa.Table]) -> Rows:
        sample = pa.concat_tables(in_order)
        dimensions, weights = (sample[name].combine_chunks() for name in ("dimensions", "weights"))
        sparse = (*flattened(dimensions), flattened(weights)[1])
        centres = fit_centres(sparse, size, options.clusters, options.cluster_starts)
        return {
            "centre": [centre.tobytes() for centre in centres.T],
            "place": range(centres.shape[1]),
        }

    order = ["hash", "doc_id", "batch"]
    hashed = vectors.where(F.size("dimensions") > 0).withColumn("hash", F.xxhash64("doc_id"))
    sample = hashed.orderBy(*order).limit(options.cluster_sample)
    fitted = (
        work.shuffle(0).stream(sample, F.lit(0), fit, _FITTED, order).toArrow().sort_by("place")
    )
    return unpack(fitted["centre"], np.float64)[0].reshape(-1, size)
