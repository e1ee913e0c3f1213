import { expect, test } from "vitest";
import { looksLikeSql } from "../../src/sql/looks-like-sql.js";

test.for([
  '\uFEFF/* {"app": "dbt"} */ -- x\n((select a from t))',
  "insert into t selct a from s",
  "insert into t select from where",
  "INSERT INTO",
  "select a, b from",
  "select id from orders o",
  "select\n  total\nfrom gold.daily\nwhere x",
  "update prices set price = 1",
  "delete from orders where id = 1",
  "delete from orders",
  "merge into a using b on a.id = b.id",
  "with x as (select 1) select * from x",
  "optimize gold.orders zorder by (id)",
  "vacuum orders",
  "alter table t add column c int",
  "restore table t to version as of 3",
  "set spark.sql.shuffle.partitions = 8; select 1",
  "create or replace table `订单` as select 1",
  "use gold; insert into t select 1",
])("%s is SQL", (text) => {
  expect(looksLikeSql(text)).toBe(true);
});

test.for([
  "",
  "Update prices for Q3",
  "insert missing rows by hand",
  "merge of late data",
  "merge into main after review",
  "delete old rows",
  "delete from yesterday's load",
  "with love",
  "select customers for the campaign",
  "Select rows from the old system by hand",
  "create table for finance",
  "drop table after the migration",
  "restore after the outage",
  "optimize for reads",
  "set up the pipeline",
  "use with care",
  "from the nightly job",
  "copy from staging",
  "-- just a remark",
  '{"job": "select * from t"}',
])("%s is a note", (text) => {
  expect(looksLikeSql(text)).toBe(false);
});
