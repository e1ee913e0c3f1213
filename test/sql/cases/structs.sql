-- case: the fields that from_json declares
CREATE TABLE t AS SELECT j.*, j.c.* FROM (SELECT from_json(raw, 'a INT, `b b` MAP<STRING, INT>, c STRUCT<d: DECIMAL(4, 2)>') j FROM events)
--> t.a <- events.raw; t.b b <- events.raw; t.c <- events.raw; t.d <- events.raw
-- case: another schema in the same shape
CREATE TABLE t AS SELECT j.*, j.c.* FROM (SELECT from_json(raw, 'struct<c:array<struct<e:int>>,f:int>') j FROM events)
--> t.c <- events.raw; t.f <- events.raw; t.e <- events.raw
-- case: a cast names a row's fields (trino)
CREATE TABLE t AS SELECT r.y FROM (SELECT CAST(ROW(k, v) AS ROW(x int, y decimal(4, 2))) r FROM pair)
--> t.y <- pair.v
-- case: a cast renames fields by position
CREATE TABLE t AS SELECT struct(k, v)::struct<v: int, k: int>.k FROM pair
--> t.k <- pair.v
-- case: a struct in brackets
CREATE TABLE t AS SELECT s.v FROM (SELECT (k, v) s FROM pair)
--> t.v <- pair.v
-- case: fields through transform and filter
CREATE TABLE t AS SELECT transform(filter(tags, x -> x.live), x -> struct(x.code AS a, id AS b))[0].a FROM events
--> t.a <- events.tags.code, events.tags.live
-- case: a transform that uses no element
CREATE TABLE t AS SELECT transform(tags, x -> id) a FROM events
--> t.a <- events.id, events.tags
-- case: a field through lag
CREATE TABLE t AS SELECT lag(s) OVER (ORDER BY id).q1 FROM (SELECT id, struct(q1, q2) s FROM wide)
--> t.q1 <- wide.id, wide.q1
-- case: unnest of a map of two arrays (trino)
CREATE TABLE t AS SELECT a, b FROM wide CROSS JOIN UNNEST(MAP(ARRAY['x', 'y'], ARRAY[q1, q2])) u (a, b)
--> t.b <- wide.q1, wide.q2
-- case: unnest of a struct (duckdb)
CREATE TABLE t AS SELECT unnest({'a': k, 'b': v}) FROM pair
--> t.a <- pair.k; t.b <- pair.v
-- case: a row in brackets is expanded (postgres)
CREATE TABLE t AS SELECT (p).* FROM pair p
--> t.k <- pair.k; t.v <- pair.v
-- case: an object of all columns (snowflake)
CREATE TABLE t AS SELECT {*} o FROM pair
--> t.o <- pair.k, pair.v
-- case: the ordinality of an object's entries (postgres)
CREATE TABLE t AS SELECT n FROM events, jsonb_each(raw) WITH ORDINALITY e (a, b, n)
--> t.n <- events.raw
-- case: json_table (trino)
CREATE TABLE t AS SELECT j.a FROM events, JSON_TABLE(raw, 'lax $' COLUMNS (a int PATH 'lax $.a')) j
--> t.a <- events.raw
