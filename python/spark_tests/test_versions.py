"""A stamped version is shown as fact, so each test compares it with the rows that were written."""

from datetime import UTC, datetime
from typing import Any

import pytest
from pyspark.sql import SparkSession

import delta_lineage as lineage
from delta_lineage import _frames, _sql
from delta_lineage._reads import render
from spark_lake.race import meanwhile
from tables import Tables


def test_spark_does_not_read_the_snapshot_in_the_analysed_plan(classic: SparkSession, tables: Tables) -> None:
    source, target = tables.source(), tables.name()
    frame = classic.table(source)
    scan = frame._jdf.queryExecution().analyzed().collectLeaves().head()
    tables.grow(source)

    lineage.write(frame).saveAsTable(target)

    assert scan.relation().location().snapshotAtAnalysis().version() == 0
    assert tables.newest_row(target) == 1
    assert tables.stamp(target)["sources"] == [tables.entry(source, version=1)]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO {target} SELECT * FROM {source}",
        "INSERT OVERWRITE {target} SELECT (SELECT max(v) FROM {source})",
        "WITH s AS (SELECT a.v FROM {source} a JOIN {source} b USING (v)) INSERT INTO {target} SELECT * FROM s",
        "CREATE OR REPLACE TABLE {target} AS SELECT * FROM {source}",
        "MERGE INTO {target} t USING {source} s ON t.v = s.v WHEN NOT MATCHED THEN INSERT *",
        "INSERT INTO {target} SELECT * FROM {source}_view",
        "INSERT INTO {target} SELECT * FROM temporary",
        "write",
        "merge",
    ],
)
def test_a_commit_between_stamping_and_scanning_is_not_read(
    classic: SparkSession, tables: Tables, monkeypatch: pytest.MonkeyPatch, statement: str
) -> None:
    source, target = tables.source(), tables.empty()
    classic.sql(f"CREATE VIEW {source}_view AS SELECT * FROM {source}")
    frame = classic.table(source)
    frame.createTempView("temporary")
    tables.grow(source)

    def render_then_commit(*arguments: Any) -> str | None:
        stamp = render(*arguments)
        tables.grow(source)
        return stamp

    monkeypatch.setattr(_sql, "render", render_then_commit)
    monkeypatch.setattr(_frames, "render", render_then_commit)
    if statement == "write":
        lineage.write(frame).insertInto(target)
    elif statement == "merge":
        lineage.merge(frame, target, "t.v = s.v").whenNotMatchedInsertAll().execute()
    else:
        lineage.sql(classic, statement.format(source=source, target=target))

    assert (tables.newest_row(source), tables.newest_row(target)) == (2, 1)
    assert tables.stamp(target)["sources"] == [tables.entry(source, version=1)]
    assert tables.stamp(target)["target"] == tables.entry(target)
    # The caller's DataFrame is not pinned along with the copy.
    assert frame.count() == 3


def test_a_cached_source_keeps_its_cache_and_gets_no_version(
    classic: SparkSession, tables: Tables, caplog: pytest.LogCaptureFixture
) -> None:
    cached, live, target = tables.source(), tables.source(), tables.name()
    before_caching = datetime.now(UTC)
    frame = classic.table(cached).selectExpr("CAST(java_method('java.lang.System', 'nanoTime') AS LONG) AS v").cache()
    [[cached_value]] = frame.collect()

    lineage.write(frame.union(classic.table(live))).saveAsTable(target)

    assert tables.newest_row(target) == cached_value
    stamp = tables.stamp(target)
    assert stamp["sources"] == [tables.entry(cached), tables.entry(live, version=0)]
    assert datetime.fromisoformat(stamp["startedAt"]) < before_caching
    assert "cached source" in caplog.text


def test_time_travel_and_change_feed(classic: SparkSession, tables: Tables) -> None:
    source, target = tables.source("TBLPROPERTIES (delta.enableChangeDataFeed = true)"), tables.empty()
    tables.grow(source)
    tables.grow(source)

    lineage.sql(classic, f"INSERT INTO {target} SELECT v FROM {source} VERSION AS OF 0")
    assert tables.stamp(target)["sources"] == [tables.entry(source, version=0)]

    lineage.sql(classic, f"INSERT INTO {target} SELECT v FROM table_changes('{source}', 1, 1)")
    [changes] = tables.stamp(target)["sources"]
    assert (changes["path"], changes["changesFrom"], changes["version"]) == (tables.entry(source)["path"], 1, 1)
    assert tables.newest_row(target) == 1

    lineage.sql(classic, f"INSERT INTO {target} SELECT v FROM table_changes('{source}', 2)")
    [changes] = tables.stamp(target)["sources"]
    assert (changes["changesFrom"], changes.get("version")) == (2, None)


def test_pinning_reads_through_deletion_vectors_and_column_mapping(classic: SparkSession, tables: Tables) -> None:
    source, target = tables.name(), tables.name()
    features = "delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name'"
    classic.sql(f"CREATE TABLE {source} TBLPROPERTIES ({features}) AS SELECT id FROM range(3)")
    classic.sql(f"ALTER TABLE {source} RENAME COLUMN id TO v")
    frame = classic.table(source)
    classic.sql(f"DELETE FROM {source} WHERE v = 2")

    lineage.write(frame).saveAsTable(target)

    assert tables.newest_row(target) == 1
    assert tables.stamp(target)["sources"] == [tables.entry(source, version=2)]


def test_a_write_that_reads_its_target_still_detects_conflicts(classic: SparkSession, tables: Tables) -> None:
    table = tables.source()
    with pytest.raises(Exception, match="CONCURRENT_APPEND"), meanwhile(classic, lambda: tables.grow(table)):
        lineage.sql(classic, f"INSERT INTO {table} SELECT v FROM {table} WHERE held(v)")


def test_files_are_sources_and_python_rows_are_unknown(
    classic: SparkSession, tables: Tables, caplog: pytest.LogCaptureFixture
) -> None:
    files, target = tables.path(tables.name()), tables.name()
    classic.range(2).repartition(2).write.parquet(files)

    lineage.write(classic.read.parquet(f"{files}/*.parquet")).saveAsTable(target)
    assert tables.stamp(target)["sources"] == [{"path": f"file:{files}"}]

    rows = classic.createDataFrame([(1,)], "id LONG")
    lineage.write(rows, sources=["crm.customers"]).insertInto(target)
    assert tables.stamp(target)["sources"] == [{"table": "crm.customers"}]
    assert caplog.messages == []

    lineage.write(rows).insertInto(target)
    assert "sources" not in tables.stamp(target)
    assert "no table that Spark can name" in caplog.text
