-- case: dbt incremental merge (databricks)
/* {"app": "dbt", "dbt_version": "1.8.0"} */
create or replace temporary view `pair__dbt_tmp` as
with source as (select * from `main`.`raw`.`sales`), final as (select id as k, cast(qty as decimal(18,2)) as v from source
  where day > (select coalesce(max(k), '1900-01-01') from `main`.`gold`.`pair`))
select * from final;
merge into `main`.`gold`.`pair` as DBT_INTERNAL_DEST using `pair__dbt_tmp` as DBT_INTERNAL_SOURCE on FALSE
when matched then update set * when not matched then insert *
--> main.gold.pair.k <- main.raw.sales.id; main.gold.pair.v <- main.raw.sales.qty
-- case: dbt table model (databricks, no schemas)
create or replace table `c`.`s`.`m` using delta partitioned by (d) tblproperties ('a' = 'b') as
with base as (select * from c.r.o) select md5(cast(concat(coalesce(cast(id as string), '_null_'), '-', coalesce(cast(n as string), '_null_')) as string)) as sk, d from base
--> c.s.m.sk <- c.r.o.id, c.r.o.n; c.s.m.d <- c.r.o.d
-- case: dbt snapshot (snowflake, no schemas)
merge into "DB"."S"."SNAP" as DBT_INTERNAL_DEST using "DB"."S"."TMP" as DBT_INTERNAL_SOURCE on DBT_INTERNAL_SOURCE.dbt_scd_id = DBT_INTERNAL_DEST.dbt_scd_id
when matched and DBT_INTERNAL_DEST.dbt_valid_to is null and DBT_INTERNAL_SOURCE.dbt_change_type in ('update', 'delete') then update set dbt_valid_to = DBT_INTERNAL_SOURCE.dbt_valid_to
when not matched and DBT_INTERNAL_SOURCE.dbt_change_type = 'insert' then insert ("ID") values ("ID");
--> DB.S.SNAP.dbt_valid_to <- DB.S.TMP.dbt_valid_to; DB.S.SNAP.ID <- DB.S.TMP.ID
-- case: dbt delete and insert (postgres, no schemas)
begin; create temporary table "m__tmp" as (select a, b from s);
delete from "d"."m" where (a) in (select (a) from "m__tmp");
insert into "d"."m" ("a", "b") (select "a", "b" from "m__tmp"); commit;
--> d.m.a <- s.a; d.m.b <- s.b
-- case: dbt transient table (snowflake, no schemas)
create or replace transient table a.b.c copy grants as (with x as (select id from s) select * from x order by (id));
--> a.b.c.id <- s.id
-- case: dbt view (bigquery, no schemas)
create or replace view `p-1`.`d`.`v` OPTIONS(description="""it's""") as select * except(rn) from (select id, row_number() over (partition by id) rn from `p-1.d.s`) where rn = 1
--> p-1.d.v.id <- p-1.d.s.id
-- case: slowly changing dimension
MERGE INTO users t USING (SELECT user_id AS mk, * FROM users_new UNION ALL SELECT NULL, n.* FROM users_new n JOIN users u ON n.user_id = u.user_id) s
ON t.user_id = mk WHEN MATCHED AND t.city <> s.city THEN UPDATE SET tier = 'old' WHEN NOT MATCHED THEN INSERT (user_id, city) VALUES (s.user_id, s.city)
--> users.user_id <- users_new.user_id; users.city <- users_new.city
-- case: change feed deduplicated before a merge
MERGE INTO pair2 t USING (SELECT * FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY _commit_version DESC) r FROM table_changes('pair', 3) WHERE _change_type != 'update_preimage') WHERE r = 1) s
ON s.k = t.k WHEN MATCHED AND s._change_type = 'delete' THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
--> pair2.k <- pair.k; pair2.v <- pair.v
-- case: latest change by struct
MERGE INTO pair t USING (SELECT k, latest.v AS v FROM (SELECT k, max(struct(op, v)) AS latest FROM feed GROUP BY k)) s ON s.k = t.k WHEN MATCHED THEN UPDATE SET v = s.v
--> pair.v <- feed.op, feed.v
-- case: merge into a path
MERGE INTO delta.`/lake/p` AS t USING parquet.`/in/p` AS s ON t.id <=> s.id WHEN MATCHED THEN UPDATE SET t.`n` = s.`n`
--> /lake/p.n <- /in/p.n
-- case: merge from values
MERGE INTO pair USING (VALUES (1, 2)) AS s(k, v) ON pair.k = s.k WHEN MATCHED THEN UPDATE SET v = pair.v + s.v
--> pair.v <- pair.v
-- case: merge with a bracketed condition (no schemas)
MERGE INTO db.t USING db.s ON (db.t.id = db.s.id) WHEN MATCHED THEN UPDATE SET db.t.a = db.s.a WHEN NOT MATCHED THEN INSERT (t.id) VALUES (s.id)
--> db.t.a <- db.s.a; db.t.id <- db.s.id
-- case: merge whose source has a cte (no schemas)
MERGE INTO t USING (WITH b AS (SELECT id, max(x) x FROM s GROUP BY id) SELECT * FROM b) b ON t.id = b.id WHEN MATCHED THEN UPDATE SET t.x = b.x
--> t.x <- s.x
-- case: update with case and in
UPDATE users AS u SET tier = CASE WHEN user_id IN (SELECT user_id FROM sales) THEN 'a' ELSE tier END, city = NULL
--> users.tier <- users.user_id, sales.user_id, users.tier
-- case: update from a row subquery (postgres)
UPDATE pair SET (k, v) = (SELECT id, qty FROM sales WHERE sales.id = pair.k)
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: delete using (postgres)
DELETE FROM pair USING feed f, items WHERE pair.k = f.k RETURNING *
--tables: feed > pair; items > pair; pair > pair
-- case: kafka bronze (databricks, no schemas)
CREATE TABLE t AS SELECT j.id, j.user.name AS n, ts FROM (SELECT from_json(CAST(value AS STRING), 'id INT, user STRUCT<name: STRING>') j, timestamp ts FROM bronze)
--> t.id <- bronze.value; t.n <- bronze.value; t.ts <- bronze.timestamp
-- case: auto loader (databricks, no schemas)
CREATE OR REFRESH STREAMING TABLE t COMMENT "raw" AS SELECT id, _metadata.file_modification_time m FROM STREAM read_files("/Volumes/a/b", format => "csv", header => true)
--> t.id <- /Volumes/a/b.id
-- case: live table (databricks, no schemas)
CREATE STREAMING LIVE TABLE t (CONSTRAINT v EXPECT (id IS NOT NULL)) AS SELECT id FROM cloud_files("/in", "json", map("a", "b"))
--> t.id <- /in.id
-- case: tumbling window struct
CREATE TABLE t AS SELECT window.start AS s, count(id) n FROM events GROUP BY window(ts, '1 hour')
--> t.s <- events.ts; t.n <- events.id
-- case: tumbling window struct of an unknown table (no schemas)
CREATE TABLE t AS SELECT window.end AS e FROM s GROUP BY k, window(ts, '1 hour')
--> t.e <- s.ts
-- case: sessions
CREATE TABLE t AS SELECT sum(new) OVER (PARTITION BY user_id ORDER BY ts RANGE BETWEEN INTERVAL 7 DAYS PRECEDING AND CURRENT ROW) s
FROM (SELECT *, int(ts - lag(ts, 1) OVER (ORDER BY id) > INTERVAL '30' MINUTE) new FROM events)
--> t.s <- events.ts, events.id, events.user_id
-- case: date spine
CREATE TABLE t AS SELECT explode(sequence(min(day), max(day), interval 1 day)) AS d FROM sales
--> t.d <- sales.day
-- case: range
CREATE TABLE t AS SELECT id, k FROM range(10) CROSS JOIN pair
--> t.k <- pair.k
-- case: table generator with lateral
CREATE TABLE t AS SELECT x.col c, y.pos p FROM events, LATERAL explode(tags) x, LATERAL posexplode(props) y
--> t.c <- events.tags; t.p <- events.props
-- case: inline
CREATE TABLE t AS SELECT a, id FROM events LATERAL VIEW inline(arrays_zip(tags, props)) z AS a, b
--> t.a <- events.tags; t.id <- events.id
-- case: explode of zipped arrays
CREATE TABLE t AS SELECT z.tags a FROM (SELECT explode(arrays_zip(tags, props)) z FROM events)
--> t.a <- events.tags
-- case: variant
CREATE TABLE t AS SELECT raw:['a b'].c::int a, raw:items[*].p b, try_variant_get(props, '$.x', 'int') c, raw:`k 1` d FROM events
--> t.a <- events.raw; t.b <- events.raw; t.c <- events.props; t.d <- events.raw
-- case: json path with no alias (databricks)
CREATE TABLE t AS SELECT raw:owner, raw:store.price::double FROM events
--> t.owner <- events.raw; t.price <- events.raw
-- case: map functions
CREATE TABLE t AS SELECT map_filter(props, (k, v) -> v > id) m, exists(tags, x -> x IS NULL) e, array_sort(tags, (l, r) -> CASE WHEN l < r THEN -1 ELSE 1 END) s FROM events
--> t.m <- events.props, events.id; t.e <- events.tags; t.s <- events.tags
-- case: string functions
CREATE TABLE t AS SELECT left(name, 2) a, right(city, 1) b, split(name, '\\|')[0] c, name COLLATE UTF8_LCASE d, replace(tier, '\'', "") e FROM users
--> t.a <- users.name; t.b <- users.city; t.c <- users.name; t.d <- users.name; t.e <- users.tier
-- case: listagg (trino)
CREATE TABLE t AS SELECT listagg(DISTINCT name, ',' ON OVERFLOW TRUNCATE '..' WITH COUNT) WITHIN GROUP (ORDER BY name) a, array_agg(city ORDER BY tier DESC) b FROM users
--> t.a <- users.name; t.b <- users.city, users.tier
-- case: rows and try (trino)
CREATE TABLE t AS SELECT CAST(ROW(id, qty) AS ROW(a int, b int)) r, try(price / qty) p, day + INTERVAL '1' DAY d, TIMESTAMP '2024-01-01 00:00 UTC' z FROM sales FOR VERSION AS OF 3 OFFSET 1 ROWS FETCH FIRST 5 ROWS ONLY
--> t.r <- sales.id, sales.qty; t.p <- sales.price, sales.qty; t.d <- sales.day
-- case: sql json (trino)
CREATE TABLE t AS SELECT json_value(raw, 'lax $.a' RETURNING int DEFAULT id ON EMPTY) a, json_object(KEY 'x' VALUE ts, 'y' : geo NULL ON NULL) b FROM events
--> t.a <- events.raw, events.id; t.b <- events.ts, events.geo
-- case: left join unnest (trino, no schemas)
CREATE TABLE t AS SELECT id, x FROM s LEFT JOIN UNNEST(split(csv, ',')) u (x) ON true
--> t.id <- s.id; t.x <- s.csv
-- case: view with security (trino)
CREATE OR REPLACE VIEW w SECURITY INVOKER AS SELECT "k" FROM "pair"
--> w.k <- pair.k
-- case: distinct on (postgres)
CREATE TABLE t AS SELECT DISTINCT ON (user_id) user_id, price::numeric(10,2), day::timestamp without time zone d FROM sales ORDER BY user_id, day DESC
--> t.user_id <- sales.user_id; t.price <- sales.price; t.d <- sales.day
-- case: arrays and series (postgres)
CREATE TABLE t AS SELECT g, e ->> 'a' a, ARRAY(SELECT k FROM pair) ks, tags[1:2] s FROM events, generate_series(1, id) g, jsonb_array_elements(raw) e
--> t.g <- events.id; t.a <- events.raw; t.ks <- pair.k; t.s <- events.tags
-- case: materialized view (postgres)
CREATE MATERIALIZED VIEW IF NOT EXISTS m AS WITH x AS MATERIALIZED (SELECT k FROM ONLY pair WHERE v = ANY($1) AND k ~* E'\\d') TABLE x WITH DATA
--> m.k <- pair.k
-- case: whole rows (postgres)
CREATE TABLE t AS SELECT row_to_json(p) j, (e.geo).city FROM pair p, events e
--> t.j <- pair.k, pair.v; t.city <- events.geo.city
-- case: whole rows of an unknown table (postgres, no schemas)
CREATE TABLE t AS SELECT row_to_json(p) j FROM s p
--problems: ambiguous-column
-- case: friendly sql (duckdb)
CREATE OR REPLACE TABLE t AS FROM sales SELECT sku, total: sum(qty // 2), count() n, GROUP BY ALL ORDER BY ALL
--> t.sku <- sales.sku; t.total <- sales.qty
-- case: files (duckdb)
CREATE TABLE t AS SELECT a.x, b.y FROM 'a.csv' a ASOF JOIN read_parquet('b/*.parquet', hive_partitioning = true) b ON a.t >= b.t USING SAMPLE 10%
--> t.x <- a.csv.x; t.y <- b/*.parquet.y
-- case: insert or replace by name (duckdb)
INSERT OR REPLACE INTO pair BY NAME (SELECT * EXCLUDE op FROM feed)
--> pair.k <- feed.k; pair.v <- feed.v
-- case: list lambdas (duckdb)
CREATE TABLE t AS SELECT list_transform(tags, lambda x: x + id) a, struct_pack(p := ts) b, unnest(props) c FROM events
--> t.a <- events.tags, events.id; t.b <- events.ts; t.c <- events.props
-- case: star rename (snowflake)
CREATE TABLE t AS SELECT * EXCLUDE (op) RENAME (k AS id) FROM feed AT(OFFSET => -60)
--> t.id <- feed.k; t.v <- feed.v
-- case: date parts (snowflake, no schemas)
CREATE TABLE t AS SELECT dateadd(dd, 1, a) a, date_trunc(week, b) b, iff(c, d, 0) c, last_day(e, month) e, decode(f, 1, g, h) f FROM s
--> t.a <- s.a; t.b <- s.b; t.c <- s.c, s.d; t.e <- s.e; t.f <- s.f, s.g, s.h
-- case: table flatten (snowflake, no schemas)
CREATE TABLE t AS SELECT s.id, value:a::string a FROM s, TABLE(FLATTEN(s.arr, outer => true))
--> t.id <- s.id; t.a <- s.arr
-- case: pivot with a column list (snowflake)
CREATE TABLE t AS SELECT * FROM feed PIVOT (sum(v) FOR op IN ('I', 'D')) AS p (id, ins, del)
--> t.id <- feed.k; t.ins <- feed.v, feed.op; t.del <- feed.v, feed.op
-- case: dynamic table (snowflake)
CREATE OR REPLACE DYNAMIC TABLE t TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT TOP 10 k FROM pair // all of it
--> t.k <- pair.k
-- case: insert overwrite into (snowflake)
INSERT OVERWRITE INTO pair SELECT $1, $2 FROM sales
--> pair.k <- sales.id; pair.v <- sales.user_id
-- case: first value from first (snowflake, no schemas)
CREATE TABLE t AS SELECT nth_value(a, 2) FROM FIRST IGNORE NULLS OVER (ORDER BY b) x FROM s
--> t.x <- s.a, s.b
-- case: group window (flink)
INSERT INTO pair SELECT TUMBLE_START(ts, INTERVAL '10' SECOND), COUNT(DISTINCT user_id) FROM events /*+ OPTIONS('a'='b') */ GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)
--> pair.k <- events.ts; pair.v <- events.user_id
-- case: table function (flink)
INSERT INTO pair SELECT word, FLOOR(ts TO HOUR) FROM events LEFT JOIN LATERAL TABLE(split_words(raw)) AS T(word, n) ON TRUE
--> pair.k <- events.raw; pair.v <- events.ts
-- case: computed and metadata columns (flink, no schemas)
CREATE TEMPORARY TABLE src (id INT, t AS PROCTIME(), r ROW<a INT, b INT>) WITH ('connector' = 'datagen');
CREATE TABLE dst (x INT, off BIGINT METADATA FROM 'offset' VIRTUAL, twice AS x * 2, y INT) WITH ('connector' = 'kafka');
INSERT INTO dst SELECT id, r.a FROM src
--> dst.x <- src.id; dst.y <- src.r.a
-- case: interval join (flink)
INSERT INTO pair SELECT s.id, e.ts FROM sales s, events e WHERE s.id = e.id AND s.day BETWEEN e.ts - INTERVAL '4' HOUR AND e.ts
--> pair.k <- sales.id; pair.v <- events.ts
-- case: script transform (hive)
INSERT OVERWRITE TABLE pair SELECT TRANSFORM (id, qty) USING 'python m.py' AS (a int, b string) FROM sales
--> pair.k <- sales.id, sales.qty; pair.v <- sales.id, sales.qty
-- case: settings and variables (hive)
SET hive.exec.dynamic.partition.mode=nonstrict; ADD JAR /a/b.jar; CREATE TEMPORARY FUNCTION f AS 'a.B';
INSERT OVERWRITE TABLE daily PARTITION (region='${hiveconf:r}') IF NOT EXISTS SELECT day, f(qty) FROM sales SORT BY day
--> daily.day <- sales.day; daily.total <- sales.qty
-- case: external table (hive, no schemas)
CREATE EXTERNAL TABLE t (a int, b string) PARTITIONED BY (d string) CLUSTERED BY (a) INTO 4 BUCKETS ROW FORMAT SERDE 'x' WITH SERDEPROPERTIES ('a'='b') STORED AS INPUTFORMAT 'i' OUTPUTFORMAT 'o' LOCATION '/t';
INSERT INTO t PARTITION (d) SELECT x, y, z FROM s
--> t.a <- s.x; t.b <- s.y; t.d <- s.z
-- case: cte then multi insert (hive)
WITH q AS (SELECT id, qty FROM sales) FROM q INSERT OVERWRITE TABLE pair SELECT * INSERT OVERWRITE DIRECTORY '/o' SELECT id
--> pair.k <- sales.id; pair.v <- sales.qty; /o.id <- sales.id
-- case: load data (hive)
LOAD DATA INPATH '/in/x' OVERWRITE INTO TABLE pair PARTITION (k = 1)
--tables: /in/x > pair
--problems: unknown-schema
-- case: grouping id (hive)
CREATE TABLE t AS SELECT sku, grouping__id g, sum(qty) n FROM sales GROUP BY sku, day WITH CUBE
--> t.sku <- sales.sku; t.n <- sales.qty
-- case: temp table and apply (tsql)
SELECT TOP (5) id, n = ISNULL(qty, 0) INTO #x FROM dbo.sales; INSERT INTO pair SELECT x.id, CONVERT(varchar(10), a.m, 120) FROM #x x CROSS APPLY (SELECT x.n + 1 AS m) a
--> pair.k <- dbo.sales.id; pair.v <- dbo.sales.qty
-- case: duplicate key (mysql)
INSERT INTO pair (k, v) SELECT id, GROUP_CONCAT(sku SEPARATOR ',') FROM sales GROUP BY id ON DUPLICATE KEY UPDATE v = VALUES(v)
--> pair.k <- sales.id; pair.v <- sales.sku
-- case: distkey (redshift)
CREATE TABLE t DISTKEY(k) SORTKEY(k) AS SELECT k, getdate() g FROM pair
--> t.k <- pair.k
-- case: array of structs (bigquery)
CREATE TABLE t PARTITION BY DATE(ts) AS SELECT ts, (SELECT p.value FROM UNNEST(props) p WHERE p.key = 'a') a, tags[SAFE_OFFSET(0)] b FROM events
--> t.ts <- events.ts; t.a <- events.props.value; t.b <- events.tags
-- case: fields of unnest with no alias (bigquery, no schemas)
CREATE TABLE t AS SELECT (SELECT value.n FROM UNNEST(params) WHERE key = 'a') a FROM s
--> t.a <- s.params.value.n
--problems: ambiguous-column
-- case: comma joins without schemas (no schemas)
CREATE TABLE t AS SELECT i.brand, sum(ss.price) total FROM store_sales ss, item i WHERE ss.item = i.item GROUP BY i.brand ORDER BY total DESC, brand LIMIT 100
--> t.brand <- item.brand; t.total <- store_sales.price
-- case: ratio over an aggregate
CREATE TABLE t AS SELECT sum(price) * 100 / sum(sum(price)) OVER (PARTITION BY title) r FROM sales, items WHERE sales.sku = items.sku AND day BETWEEN cast('1999-02-22' AS date) AND (cast('1999-02-22' AS date) + 30 days) GROUP BY title
--> t.r <- sales.price, items.title
-- case: buckets of scalar subqueries
CREATE TABLE t AS SELECT CASE WHEN (SELECT count(*) FROM sales WHERE qty < 5) > 9 THEN (SELECT avg(price) FROM sales) ELSE (SELECT avg(cost) FROM items) END b FROM pair
--> t.b <- sales.price, items.cost
-- case: count over an intersection
CREATE TABLE t AS SELECT count(*) n FROM ((SELECT DISTINCT k FROM pair) INTERSECT (SELECT DISTINCT id FROM sales)) hot
--tables: pair > t; sales > t
-- case: quoted aliases with spaces (ansi)
CREATE TABLE t AS SELECT sum(CASE WHEN (qty - id <= 30) THEN 1 ELSE 0 END) AS "30 days", substr(sku, 1, 20) "Sku" FROM sales GROUP BY substr(sku, 1, 20)
--> t.30 days <- sales.qty, sales.id; t.Sku <- sales.sku
-- case: rollup with grouping
CREATE TABLE t AS SELECT grouping(sku) + grouping(day) AS lvl FROM sales GROUP BY ROLLUP (sku, day) ORDER BY lvl DESC, CASE WHEN lvl = 0 THEN sku END
--> t.lvl <- sales.sku, sales.day
-- case: a cte joined to itself
CREATE TABLE t AS WITH y AS (SELECT user_id u, sum(qty) n, 's' kind FROM sales GROUP BY user_id UNION ALL SELECT k, v, 'w' FROM pair) SELECT a.n / b.n r FROM y a, y b WHERE a.u = b.u AND a.kind = 's'
--> t.r <- sales.qty, pair.v
-- case: aliases that are keywords
CREATE TABLE t AS SELECT sum(qty) sales, max(day) year, min(id) first, avg(price) returns, count(sku) count FROM sales at
--> t.sales <- sales.qty; t.year <- sales.day; t.first <- sales.id; t.returns <- sales.price; t.count <- sales.sku
-- case: scalar subquery in arithmetic
CREATE TABLE t AS SELECT ((SELECT max(v) FROM pair) + qty) / 2 x FROM sales
--> t.x <- pair.v, sales.qty
-- case: having with a subquery (no schemas)
CREATE TABLE t AS SELECT a FROM s GROUP BY a HAVING sum(b) > (SELECT 0.9 * max(c) FROM u)
--> t.a <- s.a
--rows: group_by s.a; filter s.b, u.c
-- case: a derived table aliased as a table (no schemas)
CREATE TABLE t AS SELECT s.a FROM (SELECT b AS a FROM u) s JOIN s x ON x.id = s.a
--> t.a <- u.b
-- case: a column list on a table (no schemas)
CREATE TABLE t AS SELECT x FROM (SELECT a, b FROM s) AS q (y, x)
--> t.x <- s.b
-- case: doubled brackets (no schemas)
INSERT INTO t (a) ((SELECT (x) FROM ((SELECT x FROM (s))) q))
--> t.a <- s.x
-- case: a union inside a join (no schemas)
CREATE TABLE t AS SELECT u.a, v.b FROM (SELECT a FROM x UNION SELECT c FROM y) u FULL OUTER JOIN v ON u.a = v.a
--> t.a <- x.a, y.c; t.b <- v.b
-- case: a chain of using joins (no schemas)
CREATE TABLE t AS SELECT id, c.z FROM a JOIN b USING (id) LEFT JOIN c USING (id)
--> t.id <- a.id; t.z <- c.z
-- case: a known subquery beside an unknown table (no schemas)
CREATE TABLE t AS SELECT n, name FROM u JOIN (SELECT id, count(x) n FROM s GROUP BY id) q ON q.id = u.id
--> t.n <- s.x; t.name <- u.name
-- case: an intermediate table (no schemas)
CREATE TABLE mid AS SELECT a, b + 1 c FROM s; CREATE TABLE t AS SELECT * FROM mid; DROP TABLE mid
--> mid.a <- s.a; mid.c <- s.b; t.a <- mid.a; t.c <- mid.c
-- case: an alias equal to another column (no schemas)
CREATE TABLE t AS SELECT a AS b, s.b AS a FROM s
--> t.b <- s.a; t.a <- s.b
-- case: a cast with no alias (no schemas)
CREATE TABLE t AS SELECT cast(a AS int), (b), s.c FROM s
--> t.a <- s.a; t.b <- s.b; t.c <- s.c
-- case: an alias in single quotes (mysql, no schemas)
CREATE TABLE t AS SELECT a AS 'x', b 'y' FROM s # done
--> t.x <- s.a; t.y <- s.b
-- case: case with no spaces (no schemas)
CREATE TABLE t AS SELECT CASE WHEN(a>=1)THEN'x'ELSE(b)END c,d*-1 e,f<-1 g FROM`s`WHERE!h
--> t.c <- s.a, s.b; t.e <- s.d; t.g <- s.f
-- case: names that start with digits (no schemas)
CREATE TABLE 2024_t AS SELECT 1st, s.2nd, 7d_avg FROM db.3rd s
--> 2024_t.1st <- db.3rd.1st; 2024_t.2nd <- db.3rd.2nd; 2024_t.7d_avg <- db.3rd.7d_avg
-- case: a notebook export (databricks)
-- Databricks notebook source
USE CATALOG `main`;
-- COMMAND ----------
INSERT INTO gold.pair SELECT * FROM silver.pair2 /* a /* nested */ ; comment */ ;;
--> main.gold.pair.k <- main.silver.pair2.k; main.gold.pair.v <- main.silver.pair2.v
-- case: airflow template (no schemas)
INSERT INTO t (a, d) SELECT a, '{{ ds }}' FROM {{ params.schema }}.s WHERE n > {{ params.n }}
--> t.a <- {{ params.schema }}.s.a
-- case: driver parameters (postgres, no schemas)
INSERT INTO t (a, b, c) SELECT a, %s, %(x)s FROM s WHERE b = ? AND c % 2 = 0
--> t.a <- s.a
-- case: a scripting block (databricks)
BEGIN DECLARE n INT DEFAULT 0; SET n = (SELECT max(v) FROM pair2); INSERT INTO pair SELECT id, n FROM sales; END
--> pair.k <- sales.id; pair.v <- pair2.v
-- case: replace using (databricks)
INSERT INTO TABLE pair REPLACE USING (k) SELECT id, qty FROM sales
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: replace on (databricks)
INSERT INTO pair AS t REPLACE ON t.k = s.id (SELECT id, qty FROM sales) AS s
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: replace where before brackets
INSERT INTO pair REPLACE WHERE k = v (SELECT id, qty FROM sales)
--> pair.k <- sales.id; pair.v <- sales.qty
-- case: deep clone (databricks)
CREATE TABLE IF NOT EXISTS delta.`/b/p` DEEP CLONE pair TIMESTAMP AS OF '2024-01-01' TBLPROPERTIES (a = 'b')
--> /b/p.k <- pair.k; /b/p.v <- pair.v
-- case: a struct's field left out
CREATE TABLE t AS SELECT * EXCEPT (s.qty) FROM (SELECT struct(id, qty) s FROM sales)
--> t.s <- sales.id
-- case: interval columns (no schemas)
CREATE TABLE t AS SELECT interval, a + INTERVAL '1-2' YEAR TO MONTH b, c * INTERVAL -1 DAY c, make_interval(0, d) d FROM s
--> t.interval <- s.interval; t.b <- s.a; t.c <- s.c; t.d <- s.d
-- case: first and last with flags
CREATE TABLE t AS SELECT first(qty, true) a, last(price IGNORE NULLS) b, count(DISTINCT id, sku) c, any(qty > 1) d, mode() WITHIN GROUP (ORDER BY day) e FROM sales
--> t.a <- sales.qty; t.b <- sales.price; t.c <- sales.id, sales.sku; t.d <- sales.qty; t.e <- sales.day
-- case: pivot of an unknown table (no schemas)
CREATE TABLE t AS SELECT id, jan FROM s PIVOT (sum(n) FOR m IN (1 jan, 2 feb))
--> t.id <- s.id; t.jan <- s.n, s.m
-- case: a table called values or stream (no schemas)
CREATE TABLE t AS SELECT stream.a, l.b FROM stream JOIN lateral_moves l ON stream.id = l.id
--> t.a <- stream.a; t.b <- lateral_moves.b
-- case: a table called stream with an alias (trino, no schemas)
CREATE TABLE t AS SELECT s.a FROM stream s
--> t.a <- stream.a
