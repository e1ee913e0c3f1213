from __future__ import annotations

import pytest

from delta_lineage._statement import find_write


@pytest.mark.parametrize(
    ("statement", "target", "has_query"),
    [
        ("insert into a.b select 1", "a.b", True),
        ("INSERT OVERWRITE TABLE `my db` . `t``1` PARTITION (d) SELECT 1", "`my db`.`t``1`", True),
        ("INSERT OVERWRITE directory SELECT 1", "directory", True),
        ("INSERT INTO delta.`s3://lake/it's` VALUES (1)", "delta.`s3://lake/it's`", True),
        ("-- INSERT INTO x\n/* a /* INSERT INTO y */ INSERT INTO z */ DELETE FROM t", "t", False),
        ("WITH s AS (SELECT ')', 'INSERT INTO x' FROM u) INSERT INTO t SELECT * FROM s", "t", True),
        ("WITH s AS (SELECT r'\\') MERGE INTO t USING s ON true WHEN MATCHED THEN UPDATE SET *", "t", True),
        ("MERGE WITH SCHEMA EVOLUTION INTO t USING s ON true WHEN NOT MATCHED THEN INSERT *", "t", True),
        ("CREATE TABLE IF NOT EXISTS t USING delta AS (SELECT 1)", "t", True),
        ("CREATE OR REPLACE TABLE t SHALLOW CLONE s VERSION AS OF 1", "t", False),
        ("CREATE TABLE t (a INT GENERATED ALWAYS AS (1)) USING delta", "t", False),
        ("UPDATE t SET a = 1", "t", False),
        ("RESTORE t TO VERSION AS OF 1", "t", False),
        ("OPTIMIZE '/lake/t'", "delta.`/lake/t`", False),
        ("INSERT INTO IDENTIFIER(:name) SELECT 1", None, True),
        ("INSERT INTO sales_${env}.t SELECT 1", None, True),
        ("FROM s INSERT INTO a SELECT x INSERT INTO b SELECT y", None, True),
        ("INSERT INTO", None, True),
    ],
)
def test_finds_the_target(statement: str, target: str | None, has_query: bool) -> None:
    write = find_write(statement)
    assert write is not None
    assert (write.target, write.has_query) == (target, has_query)


@pytest.mark.parametrize(
    "statement",
    [
        "",
        "SELECT 'INSERT INTO t'",
        "WITH s AS (SELECT 1) SELECT * FROM s",
        "WITH s AS (SELECT 1 AS update) SELECT update FROM s",
        "EXPLAIN INSERT INTO t SELECT 1",
        "CREATE OR REPLACE TEMP VIEW v AS SELECT 1",
        "INSERT OVERWRITE DIRECTORY '/out' USING csv SELECT 1",
        "SET a = b",
        "/* INSERT INTO t",
    ],
)
def test_other_statements_write_no_table(statement: str) -> None:
    assert find_write(statement) is None


def test_finds_the_location_of_a_new_table_but_not_in_its_query() -> None:
    placed = find_write("CREATE TABLE t USING delta LOCATION 's3://lake/t' AS SELECT 1")
    unplaced = find_write("CREATE TABLE t USING delta AS SELECT location 'x' FROM s")
    assert placed and placed.location == "s3://lake/t"
    assert unplaced and unplaced.location is None
