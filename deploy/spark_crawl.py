"""Crawls a lake in shards, each a Spark task, and merges them into one registry.

    spark-submit spark_crawl.py s3://lake --shards 8 --shard-folder s3://ops/shards --db s3://ops/lineage.duckdb

The driver and every executor need the delta-lineage command. Flags after `--` go to each crawl, and a path
in them must hold on every executor. If a shard keeps failing, nothing is merged. It exits 3 if any shard did.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession  # type: ignore[import-not-found, unused-ignore]

DONE, USAGE, PARTIAL = 0, 2, 3


@dataclass(frozen=True)
class Plan:
    program: str
    roots: list[str]
    shards: int
    shard_folder: str
    db: str
    crawl_flags: list[str]

    def registry(self, index: int) -> str:
        return f"{self.shard_folder.rstrip('/')}/shard-{index}.duckdb"


@dataclass(frozen=True)
class Outcome:
    index: int
    code: int
    output: str


def crawl_shard(plan: Plan, index: int) -> Outcome:
    """Safe to run twice: a crawl stores only what its registry lacks, and waits for an attempt that still runs."""
    shard = ["--shard", f"{index}/{plan.shards}", "--db", plan.registry(index)]
    result = subprocess.run(
        [plan.program, "crawl", "--wait", *plan.crawl_flags, *shard, "--", *plan.roots],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # Another attempt would mend neither an unreadable table nor wrong usage.
    if result.returncode not in (DONE, PARTIAL, USAGE):
        raise RuntimeError(f"Shard {index}/{plan.shards} exited with {result.returncode}:\n{result.stdout[-4000:]}")
    return Outcome(index, result.returncode, result.stdout.strip())


def crawl_shards(plan: Plan) -> list[Outcome]:
    spark = SparkSession.Builder().appName("delta-lineage crawl").getOrCreate()
    try:
        indexes = spark.sparkContext.parallelize(range(plan.shards), plan.shards)
        return list(indexes.map(lambda index: crawl_shard(plan, index)).collect())
    finally:
        spark.stop()


def absolute(place: str) -> str:
    """An executor has another working folder."""
    return place if "://" in place or place.startswith("file:") else str(Path(place).absolute())


def read_plan(arguments: list[str]) -> Plan:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "roots", nargs="*", metavar="ROOT", help="a folder or s3:// URL (default: the configured roots)"
    )
    parser.add_argument(
        "--shards", type=int, required=True, metavar="N", help="how many tasks to split the tables into"
    )
    parser.add_argument(
        "--shard-folder", required=True, help="where the shards' registries stay: an s3:// URL or a shared folder"
    )
    parser.add_argument("--db", required=True, help="the merged registry")
    parser.add_argument("--program", default="delta-lineage", help="the command's path, if it is not on the PATH")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:split])
    if options.shards < 1:
        parser.error("--shards must be at least 1")
    return Plan(
        program=absolute(options.program) if "/" in options.program else options.program,
        roots=[absolute(root) for root in options.roots],
        shards=options.shards,
        shard_folder=absolute(options.shard_folder),
        db=options.db,
        crawl_flags=arguments[split + 1 :],
    )


def main() -> int:
    plan = read_plan(sys.argv[1:])
    if "://" not in plan.shard_folder:
        Path(plan.shard_folder).mkdir(parents=True, exist_ok=True)
    outcomes = crawl_shards(plan)
    for outcome in outcomes:
        print(f"Shard {outcome.index}/{plan.shards}: {outcome.output}", file=sys.stderr, flush=True)
    codes = {outcome.code for outcome in outcomes}
    if USAGE in codes:
        return USAGE
    registries = [plan.registry(index) for index in range(plan.shards)]
    merged = subprocess.run([plan.program, "merge", "--wait", "--db", plan.db, "--", *registries], check=False)
    return merged.returncode or (PARTIAL if PARTIAL in codes else DONE)


if __name__ == "__main__":
    sys.exit(main())
