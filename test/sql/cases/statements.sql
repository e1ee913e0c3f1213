-- case: dynamic partition stays where the schema has it
INSERT OVERWRITE daily PARTITION (day) SELECT day, sum(price), 'eu' FROM sales GROUP BY 1
--> daily.day <- sales.day; daily.total <- sales.price
--rows: group_by sales.day
-- case: dynamic partition comes last (hive)
INSERT OVERWRITE TABLE daily PARTITION (region = 'eu', day) SELECT qty, day FROM sales DISTRIBUTE BY day
--> daily.total <- sales.qty; daily.day <- sales.day
-- case: partition and column list
INSERT INTO daily PARTITION (region = 'eu') (total, day) SELECT qty, day FROM sales
--> daily.total <- sales.qty; daily.day <- sales.day
-- case: replace where reads the target
INSERT INTO TABLE pair REPLACE WHERE k BETWEEN 1 AND 5 SELECT id, qty FROM sales
--> pair.k <- sales.id; pair.v <- sales.qty
--rows: filter pair.k
-- case: insert of a bracketed query
INSERT INTO pair (SELECT id, qty FROM sales) UNION ALL (SELECT k, v FROM pair2 ORDER BY v LIMIT 3)
--> pair.k <- sales.id, pair2.k; pair.v <- sales.qty, pair2.v
-- case: insert table
INSERT INTO pair TABLE pair2
--> pair.k <- pair2.k; pair.v <- pair2.v
-- case: from before select
INSERT INTO pair FROM sales SELECT id, qty WHERE day > '2024'
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: values only (no schemas)
INSERT INTO pair VALUES (1, 'a'), (-2, DEFAULT), (3, current_timestamp())
--tables:
-- case: values with a subquery
INSERT INTO pair VALUES (1, (SELECT max(qty) FROM sales))
--> pair.v <- sales.qty
-- case: cte between insert and select
INSERT INTO pair WITH x AS (SELECT id, qty FROM sales) SELECT * FROM x
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: multi-table insert over a subquery with a lateral view (hive)
FROM (SELECT * FROM events) e
INSERT OVERWRITE TABLE pair SELECT id, t LATERAL VIEW explode(tags) x AS t WHERE t <> ''
INSERT INTO TABLE pair2 SELECT user_id, count(ts) GROUP BY user_id
--> pair.k <- events.id; pair.v <- events.tags; pair2.k <- events.user_id; pair2.v <- events.ts
-- case: insert all (snowflake)
INSERT ALL WHEN qty > 1 THEN INTO pair ELSE INTO pair2 (v) VALUES (id) SELECT id, qty FROM sales
--> pair.k <- sales.id; pair.v <- sales.qty; pair2.v <- sales.id
-- case: directory
INSERT OVERWRITE LOCAL DIRECTORY '/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' SELECT id FROM sales
--> /out.id <- sales.id
-- case: upsert (postgres)
INSERT INTO pair AS p (k, v) SELECT id, qty FROM sales ON CONFLICT (k) DO UPDATE SET v = p.v + EXCLUDED.v RETURNING k
--> pair.k <- sales.id; pair.v <- sales.qty, pair.v
-- case: replace table with many clauses (databricks)
REPLACE TABLE t USING delta OPTIONS (x 'y') CLUSTER BY (id) COMMENT 'as select' TBLPROPERTIES (a = 1) AS SELECT id FROM sales
--> t.id <- sales.id
-- case: create without as
CREATE TABLE IF NOT EXISTS t STORED AS PARQUET SELECT id FROM sales
--> t.id <- sales.id
-- case: create with a column list and no data (trino)
CREATE TABLE t (a) WITH (format = 'ORC', partitioned_by = ARRAY['a']) AS (SELECT id FROM sales) WITH NO DATA
--> t.a <- sales.id
-- case: select into (postgres)
SELECT id, upper(sku) INTO t FROM sales
--> t.id <- sales.id; t.upper <- sales.sku
-- case: materialized view with constraints (databricks)
CREATE OR REFRESH MATERIALIZED VIEW m (CONSTRAINT ok EXPECT (id > 0) ON VIOLATION DROP ROW) SCHEDULE EVERY 1 DAY AS SELECT id FROM sales
--> m.id <- sales.id
-- case: streaming table (databricks)
CREATE OR REFRESH STREAMING TABLE m AS SELECT s.id, u.name FROM STREAM sales s JOIN STREAM(users) u USING (user_id)
--> m.id <- sales.id; m.name <- users.name
-- case: view with comments
CREATE OR REPLACE VIEW w (a COMMENT 'x', b) COMMENT 'y' WITH SCHEMA BINDING AS SELECT k, v FROM pair
--> w.a <- pair.k; w.b <- pair.v
-- case: alter view
ALTER VIEW w AS SELECT k FROM pair
--> w.k <- pair.k
-- case: clone
CREATE OR REPLACE TABLE t SHALLOW CLONE pair VERSION AS OF 4 LOCATION '/lake/t'
--> t.k <- pair.k; t.v <- pair.v
--tables: pair@4 > t
-- case: copy into from files (databricks)
COPY INTO pair FROM 's3://in/p' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')
--tables: s3://in/p > pair
--problems: unknown-schema
-- case: copy into from a query (databricks)
COPY INTO pair FROM (SELECT _c1::int v, _c0 k, _metadata.file_name f FROM 's3://in/p') FILEFORMAT = CSV
--> pair.k <- s3://in/p._c0; pair.v <- s3://in/p._c1
-- case: copy from a stage (snowflake)
COPY INTO pair FROM (SELECT t.$1, t.$2 FROM @landing/2024/a.csv (FILE_FORMAT => 'f') t)
--> pair.k <- @landing/2024/a.csv.$1; pair.v <- @landing/2024/a.csv.$2
-- case: copy out (duckdb)
COPY (SELECT k FROM delta_scan('s3://l/p')) TO 'o.parquet' (FORMAT parquet)
--> o.parquet.k <- s3://l/p.k
-- case: paths and versions
INSERT INTO delta.`/lake/t` (a, b) SELECT x.a, y.b FROM delta.`/lake/s`@v7 x, read_files('/in', format => 'json') y
--> /lake/t.a <- /lake/s.a; /lake/t.b <- /in.b
--tables: /lake/s@7 > /lake/t; /in > /lake/t
-- case: one table at two versions
CREATE TABLE t AS SELECT * FROM pair VERSION AS OF 5 EXCEPT SELECT * FROM pair FOR SYSTEM_VERSION AS OF 4
--> t.k <- pair.k; t.v <- pair.v
--tables: pair@5 > t; pair@4 > t
-- case: change feed with a star
CREATE TABLE t AS SELECT * FROM table_changes('pair', 2, 9)
--> t.k <- pair.k; t.v <- pair.v
--tables: pair@9 > t
-- case: identifier clause
INSERT INTO IDENTIFIER('pa' || 'ir') SELECT IDENTIFIER('id'), qty FROM IDENTIFIER('sales')
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: merge with every clause
MERGE INTO pair AS t USING feed AS s ON t.k = s.k
WHEN MATCHED AND op = 'x' THEN UPDATE SET v = t.v + s.v
WHEN NOT MATCHED BY TARGET THEN INSERT (k, v) VALUES (k, 0)
WHEN NOT MATCHED BY SOURCE AND v > 0 THEN UPDATE SET t.v = -v
--> pair.v <- pair.v, feed.v; pair.k <- feed.k
--rows: join pair.k, feed.k; filter feed.op, pair.v
-- case: merge with schema evolution
MERGE WITH SCHEMA EVOLUTION INTO pair USING feed ON pair.k = feed.k WHEN NOT MATCHED THEN INSERT * EXCEPT (v)
--> pair.k <- feed.k; pair.op <- feed.op
-- case: merge star from an unknown source
MERGE INTO pair t USING inbox s ON t.k = s.k WHEN MATCHED THEN UPDATE SET *
--> pair.k <- inbox.k; pair.v <- inbox.v
-- case: merge with keywords and fields (no schemas)
MERGE INTO a t USING b s ON t.key = s.key WHEN MATCHED THEN UPDATE SET t.geo.city = s.date
WHEN NOT MATCHED THEN INSERT (key, date) VALUES (key, s.end)
--> a.geo.city <- b.date; a.key <- b.key; a.date <- b.end
-- case: merge by position from a join (trino)
MERGE INTO pair t USING sales s JOIN items i ON s.sku = i.sku ON t.k = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, i.cost)
--> pair.k <- sales.id; pair.v <- items.cost
-- case: merge after a cte
WITH s AS (SELECT id k, qty v FROM sales) MERGE INTO pair USING s ON pair.k = s.k WHEN NOT MATCHED THEN INSERT *
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: update from (postgres)
UPDATE pair p SET (k, v) = (s.id, qty * v) FROM sales s WHERE s.id = p.k
--> pair.k <- sales.id; pair.v <- sales.qty, pair.v
-- case: update through an alias (tsql)
UPDATE p SET p.v = s.[qty] FROM pair p JOIN sales s WITH (NOLOCK) ON s.id = p.k
--> pair.v <- sales.qty
-- case: update with a join (mysql)
UPDATE pair p JOIN sales s ON s.id = p.k SET p.v = s.qty
--> pair.v <- sales.qty
-- case: delete with a subquery
DELETE FROM pair p WHERE EXISTS (SELECT * FROM feed WHERE feed.k = p.k AND op = 'D')
--rows: filter feed.k, feed.op, pair.k
-- case: use and temporary views (no schemas)
USE CATALOG main; USE silver; CREATE GLOBAL TEMPORARY VIEW g AS SELECT x FROM s;
CACHE TABLE c AS SELECT x + 1 AS y FROM global_temp.g; CREATE TABLE gold.t AS SELECT * FROM c
--> main.gold.t.y <- main.silver.s.x
-- case: a temporary view that is redefined and dropped
CREATE TEMP VIEW pair AS SELECT id k FROM sales; CREATE OR REPLACE TEMP VIEW pair AS SELECT k + 1 k FROM pair;
CREATE TABLE a AS SELECT k FROM pair; DROP VIEW pair; CREATE TABLE b AS SELECT k FROM pair
--> a.k <- sales.id; b.k <- pair.k
-- case: a temporary view over files
CREATE TEMPORARY VIEW f USING csv OPTIONS (path '/in/f.csv', header true); INSERT INTO pair SELECT a, b FROM f
--> pair.k <- /in/f.csv.a; pair.v <- /in/f.csv.b
-- case: a temporary view alone
CREATE TEMP VIEW w AS SELECT k FROM pair
--> w.k <- pair.k
-- case: tables that the script declares (flink, no schemas)
CREATE TABLE src (id INT, m MAP<STRING, INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'kafka');
CREATE TABLE dst (a INT, b TIMESTAMP(3), PRIMARY KEY (a) NOT ENFORCED) WITH ('connector' = 'delta');
EXECUTE STATEMENT SET BEGIN
INSERT INTO dst SELECT sum(id), window_start FROM TABLE(TUMBLE(TABLE src, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start;
END;
--> dst.a <- src.id; dst.b <- src.ts
-- case: a session variable (databricks, no schemas)
DECLARE OR REPLACE VARIABLE top INT; SET VAR top = (SELECT max(n) FROM a); CREATE TABLE t AS SELECT x / top AS r FROM b
--> t.r <- a.n, b.x
-- case: a bare select
SELECT k, v + 1 FROM pair
--> .k <- pair.k; .v + 1 <- pair.v
-- case: a bare update and insert go by position (duckdb)
MERGE INTO pair USING (SELECT id k, qty FROM sales) s USING (k) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: a table's changes (snowflake)
INSERT INTO pair SELECT k, v FROM feed CHANGES (INFORMATION => DEFAULT) AT (OFFSET => -60) WHERE METADATA$ACTION = 'INSERT'
--> pair.k <- feed.k; pair.v <- feed.v
-- case: listed columns are added to the query's (flink)
CREATE TABLE t (note STRING) WITH ('connector' = 'delta') AS SELECT k FROM pair
--> t.k <- pair.k
