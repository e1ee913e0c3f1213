from collections.abc import Callable
from pathlib import Path

import pytest
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql.functions import expr

import delta_lineage as lineage
from tables import Tables

WRITES: dict[str, Callable[[DataFrame, str], object]] = {
    "append": lambda frame, table: lineage.write(frame).mode("append").saveAsTable(table),
    "overwrite": lambda frame, table: lineage.write(frame).saveAsTable(table, mode="overwrite"),
    "insertInto": lambda frame, table: lineage.write(frame).insertInto(table, overwrite=True),
    "v2 append": lambda frame, table: lineage.write_to(frame, table).append(),
    "v2 replace": lambda frame, table: lineage.write_to(frame, table).createOrReplace(),
    "v2 partitions": lambda frame, table: lineage.write_to(frame, table).overwritePartitions(),
}


def test_every_kind_of_write_is_stamped(spark: SparkSession, tables: Tables) -> None:
    source, target = tables.source(), tables.empty()
    versions = {} if "connect" in type(spark).__module__ else {"version": 0}
    for version, (kind, write) in enumerate(WRITES.items(), start=1):
        write(spark.table(source), target)
        stamp = tables.stamp(target, version)
        assert stamp, kind
        assert (stamp["target"], stamp["sources"]) == (tables.entry(target), [tables.entry(source, **versions)]), kind


def test_the_stamp_does_not_stick_to_a_new_table(spark: SparkSession, tables: Tables) -> None:
    source, first, second = tables.source(), tables.name(), tables.name()
    lineage.write(spark.table(source)).saveAsTable(first)
    lineage.write_to(spark.table(source), second).create()
    for table in (first, second):
        assert tables.stamp(table)["target"] == {"table": f"default.{table}"}
        assert "startedAt" not in str(spark.sql(f"SHOW TBLPROPERTIES {table}").collect())
        spark.sql(f"INSERT INTO {table} VALUES (1)")
        assert tables.stamp(table) is None


def test_keeps_the_callers_options(spark: SparkSession, tables: Tables) -> None:
    source, target = tables.source(), tables.name()
    frame = spark.read.option("versionAsOf", 0).load(tables.path(source)).selectExpr("v", "1 AS part")

    writer = lineage.write(frame).options(USERMETADATA="a", UserMetadata="b").option(key="Usermetadata", value="c")
    writer.partitionBy("part").option("usermetadata", "backfill").save(tables.path(target))

    stamp = tables.stamp(target)
    assert stamp["note"] == "backfill"
    assert stamp["target"]["path"].endswith(tables.path(target))
    assert [entry["version"] for entry in stamp["sources"]] == [0]
    assert Path(tables.path(target), "part=1").is_dir()


def test_an_observation_gets_its_metrics(spark: SparkSession, tables: Tables) -> None:
    source, target, observation = tables.source(), tables.empty(), Observation()
    lineage.write(spark.table(source).observe(observation, expr("count(1) AS n"))).mode("append").saveAsTable(target)
    assert observation.get == {"n": 1}
    assert len(tables.stamp(target)["sources"]) == 1


def test_an_observed_frame_stays_in_its_session(
    classic: SparkSession, tables: Tables, caplog: pytest.LogCaptureFixture
) -> None:
    target = tables.name()
    lineage.write(classic.range(1).observe(Observation(), expr("count(1)")), job="observed").saveAsTable(target)
    assert tables.stamp(target)["jobId"] == "observed"
    assert "observed in its own session" in caplog.text


def test_other_formats_are_written_as_asked(spark: SparkSession, tmp_path: Path) -> None:
    lineage.write(spark.range(1)).format("json").save(str(tmp_path / "a"))
    lineage.write(spark.range(1)).csv(str(tmp_path / "b"))
    assert sorted(file.suffix for file in tmp_path.glob("*/part-*")) == [".csv", ".json"]


def test_connect_names_joined_tables_but_not_views(
    connect: SparkSession, tables: Tables, caplog: pytest.LogCaptureFixture
) -> None:
    left, right, target = tables.source(), tables.source(), tables.name()
    connect.sql("CREATE TEMP VIEW zero AS SELECT 0 AS v")
    joined = connect.table(left).join(connect.table(right), "v").join(connect.table("zero"), "v")

    lineage.write(joined).saveAsTable(target)

    assert tables.stamp(target)["sources"] == [tables.entry(left), tables.entry(right)]
    assert "Spark Connect does not show" in caplog.text
    assert "no table that Spark can name" in caplog.text
