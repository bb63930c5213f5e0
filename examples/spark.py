"""Labels a Parquet data set on Spark, with a model from `streamproc label --save-model`.

    spark-submit examples/spark.py MODEL POSTS OUTPUT

The posts need the columns `id` and `text`, and `author` if the model was learnt with authors.
streamproc and pyarrow must be installed wherever Spark runs Python.
"""

import sys

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from streamproc import Senses

LABELS = """term string, status string, sense string, name string, confidence double,
    evidence array<string>, model long"""

model, source, target = sys.argv[1:]
spark = SparkSession.builder.appName("streamproc").getOrCreate()
senses = spark.sparkContext.broadcast(Senses.load(model))  # each Python worker opens it once


def label(batches):
    """A row for each post and term in it."""
    for batch in batches:
        labelled = senses.value.label(pa.Table.from_batches([batch]))
        yield from labelled.filter(labelled["term"].is_valid()).to_batches()


posts = spark.read.parquet(source)
posts = posts.select([name for name in ("id", "text", "author") if name in posts.columns])
schema = StructType([*posts.schema, *StructType.fromDDL(LABELS)])
posts.mapInArrow(label, schema).write.parquet(target)
