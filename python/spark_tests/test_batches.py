from datetime import UTC, datetime
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.streaming.readwriter import DataStreamWriter

import delta_lineage as lineage
from tables import Tables


def drain(writer: DataStreamWriter, checkpoint: Path) -> None:
    query = writer.option("checkpointLocation", str(checkpoint)).start()
    try:
        query.processAllAvailable()
    finally:
        query.stop()


def test_each_batch_names_the_versions_in_it(classic: SparkSession, tables: Tables, tmp_path: Path) -> None:
    source, target = tables.source(), tables.empty()
    tables.grow(source)

    def upsert(batch: DataFrame, _: int) -> None:
        batch.createOrReplaceTempView("batch")
        statement = f"MERGE INTO {target} t USING batch s ON t.v = s.v WHEN NOT MATCHED THEN INSERT *"
        lineage.sql(batch.sparkSession, statement)

    for commits in (0, 3):
        for _ in range(commits):
            tables.grow(source)
        stream = classic.readStream.option("maxFilesPerTrigger", 2).table(source)
        drain(lineage.for_each_batch(stream, upsert, job="upsert"), tmp_path)

    stamps = [tables.stamp(target, version) for version in (1, 2, 3)]
    assert [stamp["sources"] for stamp in stamps] == [
        [tables.entry(source, version=1)],
        [tables.entry(source, version=3, changesFrom=2)],
        [tables.entry(source, version=4, changesFrom=4)],
    ]
    newest = [classic.sql(f"SELECT max(v) FROM {target} VERSION AS OF {n}").collect()[0][0] for n in (1, 2, 3)]
    assert newest == [1, 3, 4]
    assert (stamps[0]["jobId"], stamps[0]["temporaryViews"]) == ("upsert", ["batch"])


def test_only_writes_of_the_batch_get_its_sources(classic: SparkSession, tables: Tables, tmp_path: Path) -> None:
    source, static, target, audit = tables.source(), tables.source(), tables.empty(), tables.empty()
    files = tables.path(tables.name())
    classic.sql("SELECT 0 AS v").write.json(files)
    called = []

    def handle(batch: DataFrame, _: int) -> None:
        called.append(datetime.now(UTC))
        lineage.write(batch.persist().distinct()).insertInto(target)
        lineage.write(batch.sparkSession.createDataFrame([(1,)], "v INT")).insertInto(audit)

    both = classic.readStream.table(source).union(classic.readStream.schema("v INT").json(files))
    drain(lineage.for_each_batch(both.join(classic.table(static), "v"), handle), tmp_path / "checkpoint")

    stamp = tables.stamp(target)
    expected = [tables.entry(static), tables.entry(source, version=0), {"path": f"file:{files}"}]
    assert sorted(stamp["sources"], key=str) == sorted(expected, key=str)
    assert datetime.fromisoformat(stamp["startedAt"]) < called[0]
    assert "sources" not in tables.stamp(audit)


def test_connect_names_the_streams_tables(connect: SparkSession, tables: Tables, tmp_path: Path) -> None:
    source, target, by_sql = tables.source(), tables.name(), tables.empty()

    def append(batch: DataFrame, _: int) -> None:
        lineage.write(batch).mode("append").saveAsTable(target)
        batch.createOrReplaceTempView("batch")
        lineage.sql(batch.sparkSession, f"INSERT INTO {by_sql} SELECT * FROM batch")

    drain(lineage.for_each_batch(connect.readStream.table(source), append, job="copy"), tmp_path)

    stamp = tables.stamp(target)
    assert (stamp["sources"], stamp["jobId"]) == ([tables.entry(source)], "copy")
    assert (tables.newest_row(by_sql), tables.stamp(by_sql)["jobId"]) == (0, "copy")
