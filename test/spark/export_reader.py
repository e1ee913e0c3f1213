"""Runs each line of standard input, a JSON string, as Spark SQL, and prints its rows as one line of JSON."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "fixtures" / "spark_lake"))
from local_spark import start

# VACUUM would list the table in 10,000 tasks.
spark = start(Path(sys.argv[1]), {"spark.sql.sources.parallelPartitionDiscovery.parallelism": "1"})
for line in sys.stdin:
    rows = [row.asDict(recursive=True) for row in spark.sql(json.loads(line)).collect()]
    print("ROWS", json.dumps(rows, default=lambda time: round(time.timestamp() * 1000)), flush=True)
