-- case: star over a join
CREATE TABLE t AS SELECT p.*, i.* EXCEPT (sku, title) FROM pair p JOIN items i ON p.k = i.sku
--> t.k <- pair.k; t.v <- pair.v; t.cost <- items.cost
-- case: star over using
CREATE TABLE t AS SELECT * FROM (SELECT id, sku FROM sales) s LEFT JOIN items USING (sku)
--> t.id <- sales.id; t.sku <- sales.sku; t.title <- items.title; t.cost <- items.cost
-- case: the right side's key after using
CREATE TABLE t AS SELECT b.k FROM pair a JOIN pair2 b USING (k)
--> t.k <- pair2.k
-- case: natural full join
CREATE TABLE t AS SELECT * FROM pair NATURAL FULL JOIN pair2
--> t.k <- pair.k, pair2.k; t.v <- pair.v, pair2.v
-- case: using after a comma
CREATE TABLE t AS SELECT cost FROM pair, sales JOIN items USING (sku)
--> t.cost <- items.cost
-- case: anti join with using
CREATE TABLE t AS SELECT * FROM pair ANTI JOIN feed USING (k)
--> t.k <- pair.k; t.v <- pair.v
-- case: semi join keeps the order of columns
INSERT INTO pair SELECT * FROM (SELECT qty, sku FROM sales) s LEFT SEMI JOIN items USING (sku)
--> pair.k <- sales.sku; pair.v <- sales.qty
-- case: three branches with constants
INSERT INTO pair SELECT 1, qty FROM sales UNION SELECT user_id, NULL FROM users UNION DISTINCT SELECT 0, 0
--> pair.k <- users.user_id; pair.v <- sales.qty
-- case: minus then union
CREATE TABLE t AS SELECT k FROM pair MINUS SELECT k FROM pair2 UNION ALL SELECT id FROM sales
--> t.k <- pair.k, sales.id
-- case: a cte used in a subquery
CREATE TABLE t AS WITH m AS (SELECT max(v) top FROM pair) SELECT qty / (SELECT top FROM m) r FROM sales
--> t.r <- sales.qty, pair.v
-- case: a cte inside a subquery does not leak
CREATE TABLE t AS SELECT a.k x, pair.k y FROM (WITH pair AS (SELECT id k FROM sales) SELECT k FROM pair) a, pair
--> t.x <- sales.id; t.y <- pair.k
-- case: a qualified name passes a cte
CREATE TABLE t AS WITH pair AS (SELECT id k FROM sales) SELECT k FROM db.pair
--> t.k <- db.pair.k
-- case: a cte named as the target
WITH pair AS (SELECT v k, k v FROM pair2) INSERT OVERWRITE pair SELECT * FROM pair
--> pair.k <- pair2.v; pair.v <- pair2.k
-- case: recursive with a plain cte of a table's name
CREATE TABLE t AS WITH RECURSIVE staff AS (SELECT id, boss FROM staff), r AS (SELECT id, 0 n FROM staff UNION ALL SELECT s.boss, n + 1 FROM r, staff s) SELECT * FROM r
--> t.id <- staff.id, staff.boss
-- case: recursive view (postgres)
CREATE RECURSIVE VIEW r (n) AS SELECT id FROM staff UNION ALL SELECT n + 1 FROM r
--> r.n <- staff.id
-- case: an outer column in a subquery's result
CREATE TABLE t AS SELECT (SELECT max(cost) * qty FROM items WHERE items.sku = sales.sku) c FROM sales
--> t.c <- items.cost, sales.qty
-- case: a subquery that counts
CREATE TABLE t AS SELECT name, (SELECT count(1) FROM sales s WHERE s.user_id = u.user_id) n FROM users u
--> t.name <- users.name
-- case: a subquery in a join condition
CREATE TABLE t AS SELECT cost FROM items JOIN pair ON k = (SELECT min(id) FROM sales)
--> t.cost <- items.cost
--rows: join pair.k, sales.id
-- case: an inner alias hides an outer one
CREATE TABLE t AS SELECT (SELECT max(x.k) FROM pair2 x) a FROM pair x
--> t.a <- pair2.k
-- case: an alias hides only the columns that it has
CREATE TABLE t AS SELECT (SELECT max(x.k + x.qty) FROM pair x) a FROM sales x
--> t.a <- pair.k, sales.qty
-- case: a chain of lateral aliases
CREATE TABLE t AS SELECT qty * price g, g * 0.1 tax, g + tax total, rank() OVER (ORDER BY total) r FROM sales
--> t.g <- sales.qty, sales.price; t.tax <- sales.qty, sales.price; t.total <- sales.qty, sales.price; t.r <- sales.qty, sales.price
-- case: a lateral alias of a struct
CREATE TABLE t AS SELECT named_struct('a', k, 'b', v) s, s.b b FROM pair
--> t.s <- pair.k, pair.v; t.b <- pair.v
-- case: an alias in where (duckdb)
CREATE TABLE t AS SELECT qty + 1 n FROM sales WHERE n > 1
--> t.n <- sales.qty
--rows: filter sales.qty
-- case: order by a column that is not selected
CREATE TABLE t AS SELECT id FROM sales ORDER BY price * qty DESC LIMIT 10 OFFSET 5
--> t.id <- sales.id
--rows: sort sales.price, sales.qty
-- case: order by an expression of a selected name
CREATE TABLE t AS SELECT a.k FROM pair a JOIN pair2 b ON a.v = b.v ORDER BY abs(k)
--> t.k <- pair.k
--rows: join pair.v, pair2.v; sort pair.k
-- case: having on a selected name (no schemas)
CREATE TABLE t AS SELECT a.k FROM a JOIN b ON a.v = b.v GROUP BY k HAVING k > 0
--> t.k <- a.k
-- case: group by a column that an alias repeats
CREATE TABLE t AS SELECT max(qty) sku FROM sales GROUP BY sku
--> t.sku <- sales.qty
--rows: group_by sales.sku
-- case: grouping sets alone
CREATE TABLE t AS SELECT sku FROM sales GROUP BY GROUPING SETS ((sku), (sku, day), ROLLUP(id))
--> t.sku <- sales.sku
--rows: group_by sales.sku, sales.day, sales.id
-- case: two named windows
CREATE TABLE t AS SELECT sum(qty) OVER b x, count(*) OVER () n FROM sales WINDOW a AS (PARTITION BY sku), b AS (a ORDER BY day)
--> t.x <- sales.qty, sales.sku, sales.day
-- case: a window named after order by
CREATE TABLE t AS SELECT ntile(4) OVER w q FROM sales ORDER BY id WINDOW w AS (ORDER BY price)
--> t.q <- sales.price
-- case: filter and window together
CREATE TABLE t AS SELECT sum(qty) FILTER (WHERE id > 0) OVER (ORDER BY day ROWS 2 PRECEDING) x FROM sales
--> t.x <- sales.qty, sales.id, sales.day
-- case: nested case
CREATE TABLE t AS SELECT CASE tier WHEN 1 THEN CASE WHEN city IS NULL THEN name END ELSE 'x' END || '!' c FROM users
--> t.c <- users.tier, users.city, users.name
-- case: null functions
CREATE TABLE t AS SELECT nvl2(k, v, 0) a, nullif(v, op) b, k <=> v c, NOT (k IS NOT DISTINCT FROM op) d FROM feed
--> t.a <- feed.k, feed.v; t.b <- feed.v, feed.op; t.c <- feed.k, feed.v; t.d <- feed.k, feed.op
-- case: two lateral views in a chain
CREATE TABLE t AS SELECT b.p FROM events LATERAL VIEW explode(tags) x AS a LATERAL VIEW explode(a.parts) y AS b
--> t.p <- events.tags.parts.p
-- case: a lateral view with default names
CREATE TABLE t AS SELECT m.key, m.value, l.col FROM events LATERAL VIEW explode(props) m LATERAL VIEW explode(tags) l
--> t.key <- events.props; t.value <- events.props; t.col <- events.tags
-- case: a lateral view before a join
CREATE TABLE t AS SELECT title FROM events LATERAL VIEW explode(tags) x AS g JOIN items ON sku = g
--> t.title <- items.title
-- case: a lateral view beside an unknown table (no schemas)
CREATE TABLE t AS SELECT id, g FROM s LATERAL VIEW OUTER explode(split(csv, ',')) x AS g
--> t.id <- s.id; t.g <- s.csv
-- case: explode of a map in the select list
INSERT INTO pair SELECT explode(props) FROM events
--> pair.k <- events.props; pair.v <- events.props
-- case: explode of a map in a subquery
CREATE TABLE t AS SELECT key, value FROM (SELECT id, explode(props) FROM events)
--> t.key <- events.props; t.value <- events.props
-- case: inline in the select list
CREATE TABLE t AS SELECT sku FROM (SELECT id, inline(tags) FROM events)
--> t.sku <- events.tags.sku
-- case: stack in a lateral view
CREATE TABLE t AS SELECT a, b FROM wide LATERAL VIEW stack(2, q1, r1, q2, r2) s AS a, b
--> t.a <- wide.q1, wide.q2; t.b <- wide.r1, wide.r2
-- case: a struct's star in a subquery
CREATE TABLE t AS SELECT city FROM (SELECT id, geo.* FROM events)
--> t.city <- events.geo.city
-- case: a struct's star into known columns
INSERT INTO pair SELECT geo.* FROM events
--> pair.k <- events.geo; pair.v <- events.geo
-- case: a struct's star into a new table
CREATE TABLE t AS SELECT id, geo.* FROM events
--> t.id <- events.id
--problems: unknown-schema
-- case: a field through a union
CREATE TABLE t AS SELECT g.city FROM (SELECT geo g FROM events UNION ALL SELECT raw FROM events)
--> t.city <- events.geo.city, events.raw.city
-- case: a field after a cast
CREATE TABLE t AS SELECT from_json(raw, 'a INT').a, element_at(tags, -1).sku s FROM events
--> t.a <- events.raw; t.s <- events.tags.sku
-- case: a table alias that is also a struct
CREATE TABLE t AS SELECT geo.id, geo.city FROM events geo
--> t.id <- events.id; t.city <- events.geo.city
-- case: a lambda that hides a table alias
CREATE TABLE t AS SELECT transform(e.tags, e -> e.id) a, zip_with(tags, props, (a, b) -> a + b + id) b FROM events e
--> t.a <- events.tags.id; t.b <- events.tags, events.props, events.id
-- case: collected structs
CREATE TABLE t AS SELECT sort_array(collect_list(struct(day, qty)))[0].qty q FROM sales
--> t.q <- sales.qty, sales.day
-- case: pivot on two keys
CREATE TABLE t AS SELECT id, a FROM wide PIVOT (max(r1) FOR (q1, q2) IN ((1, 2) AS a, (3, 4) AS b))
--> t.id <- wide.id; t.a <- wide.r1, wide.q1, wide.q2
-- case: pivot into a known table
INSERT INTO daily SELECT * FROM feed PIVOT (sum(v) FOR op IN ('I', 'D'))
--> daily.day <- feed.k; daily.total <- feed.v, feed.op; daily.region <- feed.v, feed.op
-- case: pivot values as names
CREATE TABLE t AS SELECT `I` + D n FROM feed PIVOT (count(*) FOR op IN ('I', 'D')) p
--> t.n <- feed.op
-- case: unpivot with labels
CREATE TABLE t AS SELECT u.id, u.n FROM wide UNPIVOT EXCLUDE NULLS (n FOR q IN (q1 AS `first`, q2 second)) u
--> t.id <- wide.id; t.n <- wide.q1, wide.q2
-- case: unpivot statement (duckdb)
CREATE TABLE t AS SELECT n FROM (UNPIVOT wide ON q1, q2 INTO NAME q VALUE n)
--> t.n <- wide.q1, wide.q2
-- case: pivot statement (duckdb)
CREATE TABLE t AS PIVOT sales ON day IN ('a', 'b') USING sum(qty) GROUP BY sku
--> t.sku <- sales.sku; t.a <- sales.qty, sales.day; t.b <- sales.qty, sales.day
-- case: values with a bare alias
CREATE TABLE t AS SELECT col1, k FROM VALUES 1, 2 x, pair
--> t.k <- pair.k
-- case: a table with renamed columns
CREATE TABLE t AS SELECT b FROM pair AS p (a, b)
--> t.b <- pair.v
-- case: by name with a partition
INSERT OVERWRITE daily PARTITION (region = 'x') BY NAME SELECT qty AS TOTAL, day FROM sales
--> daily.total <- sales.qty; daily.day <- sales.day
-- case: by name with replace where
INSERT INTO pair BY NAME REPLACE WHERE k > 1 SELECT v, k FROM feed
--> pair.k <- feed.k; pair.v <- feed.v
-- case: an insert into its own source
INSERT OVERWRITE pair SELECT v, k FROM pair
--> pair.k <- pair.v; pair.v <- pair.k
-- case: a column list with a star
INSERT INTO daily (total, day) SELECT * FROM pair
--> daily.total <- pair.k; daily.day <- pair.v
-- case: an unknown target with a partition (hive, no schemas)
INSERT INTO t PARTITION (d) SELECT a, to_date(ts) FROM s
--> t.a <- s.a; t.d <- s.ts
--problems: unknown-target-schema
-- case: a directory with options
INSERT OVERWRITE DIRECTORY USING parquet OPTIONS ('path' 's3://o') SELECT k FROM pair
--> s3://o.k <- pair.k
-- case: create with typed columns and a query (databricks)
CREATE TABLE t (a INT COMMENT 'x', b MAP<STRING, ARRAY<INT>>) AS SELECT k, v FROM pair
--> t.a <- pair.k; t.b <- pair.v
-- case: create with a row filter (databricks)
CREATE OR REPLACE TABLE t CLUSTER BY AUTO WITH ROW FILTER f ON (k) AS TABLE pair
--> t.k <- pair.k; t.v <- pair.v
-- case: create with buckets
CREATE TABLE t USING parquet CLUSTERED BY (k) SORTED BY (v) INTO 8 BUCKETS AS FROM pair SELECT k
--> t.k <- pair.k
-- case: create with transforms
CREATE TABLE t USING iceberg PARTITIONED BY (days(ts), bucket(4, id)) AS SELECT id, ts FROM events
--> t.id <- events.id; t.ts <- events.ts
-- case: create like, then insert
CREATE TABLE t LIKE pair; INSERT INTO t SELECT id, qty FROM sales
--> t.k <- sales.id; t.v <- sales.qty
-- case: a temporary view with a column list
CREATE TEMP VIEW w (a, b) AS SELECT v, k FROM pair; CREATE TEMP VIEW x AS SELECT a FROM w; SELECT * FROM x
--> .a <- pair.v
-- case: cache with no query
CACHE TABLE pair; CACHE LAZY TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') SELECT v FROM pair; CREATE TABLE t AS TABLE c; UNCACHE TABLE c
--> t.v <- pair.v
-- case: a temporary table that is filled later (postgres)
CREATE TEMP TABLE x (a int, b int); INSERT INTO x (b, a) SELECT id, qty FROM sales; INSERT INTO pair SELECT * FROM x
--> pair.k <- sales.qty; pair.v <- sales.id
-- case: a temporary table that grows (duckdb)
CREATE TEMP TABLE x AS SELECT k FROM pair; INSERT INTO x SELECT id FROM sales; CREATE TABLE t AS FROM x
--> t.k <- pair.k, sales.id
-- case: a temporary table that is trimmed (duckdb)
CREATE TEMP TABLE x AS SELECT k FROM pair; DELETE FROM x WHERE k < 0; CREATE TABLE t AS FROM x
--> t.k <- pair.k
--rows: filter pair.k
-- case: use between statements (no schemas)
USE a; CREATE TEMP VIEW w AS SELECT x FROM s; USE DATABASE b; CREATE TABLE t AS SELECT x FROM w
--> b.t.x <- a.s.x
-- case: merge with two inserts
MERGE INTO pair t USING sales s ON t.k = s.id WHEN NOT MATCHED AND qty > 0 THEN INSERT (k, v) VALUES (id, qty) WHEN NOT MATCHED THEN INSERT (k, v) VALUES (id, -price)
--> pair.k <- sales.id; pair.v <- sales.qty, sales.price
-- case: merge with a subquery in a condition
MERGE INTO pair t USING feed s ON t.k = s.k AND t.k > (SELECT min(id) FROM sales) WHEN MATCHED THEN DELETE
--rows: join pair.k, feed.k, sales.id
-- case: merge from itself at an earlier version
MERGE INTO pair t USING pair VERSION AS OF 2 s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = s.v
--> pair.v <- pair.v
--tables: pair > pair; pair@2 > pair
-- case: merge with a case before when
MERGE INTO pair t USING feed s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = CASE WHEN op = 1 THEN s.v END WHEN NOT MATCHED THEN INSERT (k) VALUES (s.k)
--> pair.v <- feed.op, feed.v; pair.k <- feed.k
-- case: merge star into an unknown table
MERGE INTO t USING pair s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *
--> t.k <- pair.k; t.v <- pair.v
--problems: unknown-target-schema
-- case: merge with a bare source column (no schemas)
MERGE INTO t USING (SELECT a, b FROM s) s ON t.a = s.a WHEN MATCHED THEN UPDATE SET c = b, d = d + 1
--> t.c <- s.b; t.d <- t.d
-- case: merge whose bare column could be either side's (no schemas)
MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN UPDATE SET c = b
--problems: ambiguous-column
-- case: merge with output (tsql)
MERGE pair AS t USING feed AS s ON t.k = s.k WHEN MATCHED THEN UPDATE SET t.v += s.v OUTPUT $action, inserted.k;
--tables: feed > pair
--problems: sql-syntax
-- case: update of a field
UPDATE events SET geo.city = upper(geo.town) WHERE id IN (SELECT k FROM pair)
--> events.geo.city <- events.geo.town
-- case: update swaps columns
UPDATE delta.`/p` SET a = b, b = a
--> /p.a <- /p.b; /p.b <- /p.a
-- case: update with a correlated subquery (no schemas)
UPDATE t SET a = (SELECT max(s.x) FROM s WHERE s.id = t.id) WHERE EXISTS (SELECT 1 FROM s WHERE s.id = t.id)
--> t.a <- s.x
-- case: delete with a cte
WITH old AS (SELECT id FROM sales WHERE day < '2020') DELETE FROM pair WHERE k IN (SELECT id FROM old)
--rows: filter pair.k, sales.id, sales.day
-- case: a cte that writes (postgres)
WITH moved AS (DELETE FROM pair2 WHERE k < 5 RETURNING *) INSERT INTO pair SELECT * FROM moved
--problems: sql-unsupported
-- case: time travel with aliases
CREATE TABLE t AS SELECT a.v - b.v d FROM db.pair VERSION AS OF 3 AS a JOIN db.pair TIMESTAMP AS OF current_timestamp() - INTERVAL 12 HOURS b ON a.k = b.k
--> t.d <- db.pair.v
-- case: reader options (databricks)
CREATE TABLE t AS SELECT k FROM pair WITH (skipChangeCommits = true) p WHERE p.v > 0
--> t.k <- pair.k
-- case: json and text files
CREATE TABLE t AS SELECT j.a, value FROM json.`dbfs:/a.json` j JOIN (SELECT value FROM text.`/b`) ON j.a = value
--> t.a <- dbfs:/a.json.a; t.value <- /b.value
-- case: a change feed with an alias
CREATE TABLE t AS SELECT c.k, c._commit_timestamp at FROM table_changes("db.pair", '2024-01-01') AS c
--> t.k <- db.pair.k
-- case: names with dots and backticks (no schemas)
CREATE TABLE `my-db`.`t 1` AS SELECT `a.b`, `x``y` AS `é` FROM `my-db`.s
--> my-db.t 1.a.b <- my-db.s.a.b; my-db.t 1.é <- my-db.s.x`y
-- case: unquoted names in other scripts (no schemas)
CREATE TABLE 结果 AS SELECT 金额 * 2 AS 两倍, Größe FROM 订单
--> 结果.两倍 <- 订单.金额; 结果.Größe <- 订单.Größe
-- case: sql inside strings and comments
CREATE TABLE t AS SELECT 'select x from y; --' a, /* from sales */ k -- , v
FROM pair WHERE v <> "it's"
--> t.k <- pair.k
-- case: a variable for a version and a limit
CREATE TABLE t AS SELECT k FROM pair VERSION AS OF ${v} WHERE v IN (${ids}) AND k IN :keys LIMIT :n
--> t.k <- pair.k
-- case: a variable for a whole condition
CREATE TABLE t AS SELECT k FROM pair WHERE v > 0 ${extra_filter}
--tables: pair > t
--problems: sql-syntax
-- case: a variable for a list of columns
CREATE TABLE t AS SELECT k, ${columns} FROM pair
--> t.k <- pair.k
--problems: variable-name
-- case: functions with schemas and named arguments
CREATE TABLE t AS SELECT main.udf.mask(name, keep => tier) m, ai_query('m', city, returnType => 'STRING') q FROM users
--> t.m <- users.name, users.tier; t.q <- users.city
-- case: date functions with column units
CREATE TABLE t AS SELECT date_trunc('MONTH', day) a, trunc(day, 'YY') b, date_add(day, qty) c, date_part('doy', day) d, months_between(day, id, false) e FROM sales
--> t.a <- sales.day; t.b <- sales.day; t.c <- sales.day, sales.qty; t.d <- sales.day; t.e <- sales.day, sales.id
-- case: a column for a unit (trino)
CREATE TABLE t AS SELECT date_add(sku, qty, day) a FROM sales
--> t.a <- sales.sku, sales.qty, sales.day
-- case: bits and signs
CREATE TABLE t AS SELECT ~k & v >> 2 a, - -k b, k DIV 2 c, k % 2 == 0 d, 1e3 * .5 * v e FROM pair
--> t.a <- pair.k, pair.v; t.b <- pair.k; t.c <- pair.k; t.d <- pair.k; t.e <- pair.v
-- case: like with an escape
CREATE TABLE t AS SELECT name NOT LIKE '%/_' ESCAPE '/' a, city REGEXP tier b, name ILIKE ALL ('a', city) c FROM users
--> t.a <- users.name; t.b <- users.city, users.tier; t.c <- users.name, users.city
-- case: pipes that set and drop
FROM feed |> SET v = v + k |> DROP op |> AS f |> SELECT f.v |> UNION ALL SELECT id FROM sales |> LIMIT 1
--> .v <- feed.v, feed.k, sales.id
-- case: statement set (flink)
BEGIN STATEMENT SET; INSERT INTO pair SELECT id, ts FROM events; INSERT INTO pair2 SELECT id, CAST(ts AS TIMESTAMP_LTZ(3)) FROM events; END;
--> pair.k <- events.id; pair.v <- events.ts; pair2.k <- events.id; pair2.v <- events.ts
-- case: unnest of a map (trino)
CREATE TABLE t AS SELECT k, v FROM events, UNNEST(props) AS m (k, v)
--> t.k <- events.props; t.v <- events.props
-- case: a branch in a script (databricks)
BEGIN IF (SELECT count(*) FROM feed) > 0 THEN INSERT INTO pair SELECT k, v FROM feed; ELSE INSERT INTO pair TABLE pair2; END IF; END
--> pair.k <- feed.k, pair2.k; pair.v <- feed.v, pair2.v
