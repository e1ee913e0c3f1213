-- case: a temporary table takes a column list and an update (databricks)
CREATE TEMP TABLE w (a INT, b INT);
INSERT INTO w (b) SELECT qty FROM sales;
UPDATE w SET a = (SELECT max(cost) FROM items) WHERE b > 0;
INSERT INTO pair SELECT * FROM w
--> pair.k <- items.cost; pair.v <- sales.qty
--rows: filter sales.qty
--tables: items > pair; sales > pair
-- case: a temporary table that is emptied and filled again (postgres)
CREATE TEMP TABLE w (LIKE pair) ON COMMIT DROP;
INSERT INTO w SELECT id, qty FROM sales; TRUNCATE w; INSERT INTO w SELECT sku, cost FROM items;
CREATE TABLE t AS SELECT v FROM w
--> t.v <- items.cost
--tables: items > t
-- case: an update of every row replaces a temporary column (snowflake)
CREATE TEMP TABLE w AS SELECT * FROM pair; UPDATE w SET v = k; CREATE TABLE t AS SELECT v FROM w
--> t.v <- pair.k
-- case: a merge into a temporary table, seen by an earlier view (snowflake)
CREATE TEMP TABLE w AS SELECT * FROM pair; CREATE TEMP VIEW x AS SELECT v FROM w;
MERGE INTO w USING feed f ON w.k = f.k WHEN MATCHED THEN UPDATE SET v = f.v;
CREATE TABLE t AS SELECT * FROM x
--> t.v <- feed.v, pair.v
-- case: an altered temporary view
CREATE TEMP VIEW w AS SELECT k FROM pair; ALTER VIEW w AS SELECT id k FROM sales; CREATE TABLE t AS SELECT k FROM w
--> t.k <- sales.id
-- case: a function that looks a value up
CREATE TEMP FUNCTION cost_of(s STRING) RETURNS DOUBLE RETURN (SELECT max(cost) FROM items WHERE sku = s);
CREATE TABLE t AS SELECT cost_of(sku) c FROM sales
--> t.c <- items.cost, sales.sku
--tables: items > t; sales > t
-- case: a table function with a named argument
CREATE FUNCTION scaled(low INT DEFAULT 0, by INT DEFAULT 1) RETURNS TABLE (n DOUBLE) RETURN SELECT cost * by FROM items;
CREATE TABLE t AS SELECT n FROM pair, LATERAL scaled(by => v)
--> t.n <- items.cost, pair.v
-- case: a macro (duckdb)
CREATE MACRO second(a, b) AS b + 1; CREATE TABLE t AS SELECT second(k, v) x FROM pair
--> t.x <- pair.v
-- case: a function in another language
CREATE FUNCTION f AS 'org.example.F' USING JAR 'f.jar'; CREATE TABLE t AS SELECT f(k, v) x FROM pair
--> t.x <- pair.k, pair.v
-- case: a flow that appends (databricks)
CREATE FLOW f AS INSERT INTO pair BY NAME SELECT v, k FROM STREAM feed
--> pair.k <- feed.k; pair.v <- feed.v
-- case: apply changes (databricks)
APPLY CHANGES INTO pair FROM STREAM(feed) KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY v COLUMNS * EXCEPT (op)
--> pair.k <- feed.k; pair.v <- feed.v
--rows: join feed.k, pair.k; filter feed.op, feed.v
-- case: auto cdc that keeps history (databricks)
CREATE FLOW f AS AUTO CDC INTO t FROM sales KEYS (id) SEQUENCE BY day COLUMNS id, qty STORED AS SCD TYPE 2
--> t.id <- sales.id; t.qty <- sales.qty; t.__START_AT <- sales.day; t.__END_AT <- sales.day
