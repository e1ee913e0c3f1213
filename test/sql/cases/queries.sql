-- case: nested ctes shadow outer ones
WITH a AS (SELECT id x FROM sales), b AS (WITH a AS (SELECT k x FROM pair) SELECT x FROM a) SELECT a.x p, b.x q FROM a, b
--> .p <- sales.id; .q <- pair.k
-- case: an unused cte gives no edge
WITH unused AS (SELECT * FROM nowhere) SELECT k FROM pair
--> .k <- pair.k
--tables: pair >
-- case: recursion moves values between columns
WITH RECURSIVE r(a, b, c) AS (SELECT id, boss, pay FROM staff UNION ALL SELECT b, c, c FROM r) SELECT a FROM r
--> .a <- staff.id, staff.boss, staff.pay
-- case: recursion with no keyword (snowflake)
WITH r AS (SELECT id, name path FROM staff UNION ALL SELECT s.id, r.path || s.pay FROM staff s JOIN r ON s.boss = r.id) SELECT path FROM r
--> .path <- staff.name, staff.pay
-- case: except only filters and intersect gives values
SELECT k FROM pair INTERSECT SELECT id FROM sales EXCEPT ALL SELECT user_id FROM users
--> .k <- pair.k, sales.id
--rows: filter users.user_id
-- case: union by name (duckdb)
FROM pair UNION ALL BY NAME SELECT op, k FROM feed
--> .k <- pair.k, feed.k; .v <- pair.v; .op <- feed.op
-- case: order by after a union
SELECT k a FROM pair UNION ALL SELECT id FROM sales ORDER BY a DESC NULLS LAST
--> .a <- pair.k, sales.id
--rows: sort pair.k, sales.id
-- case: using puts its key first
INSERT INTO daily SELECT * FROM (SELECT cost, sku FROM items) RIGHT JOIN (SELECT qty, sku FROM sales) USING (sku)
--> daily.day <- sales.sku; daily.total <- items.cost; daily.region <- sales.qty
-- case: natural join
SELECT sku, cost FROM sales NATURAL JOIN items
--> .sku <- sales.sku; .cost <- items.cost
--rows: join sales.sku, items.sku
-- case: semi join hides its right side (no schemas)
SELECT x FROM a LEFT SEMI JOIN b ON a.id = b.id
--> .x <- a.x
-- case: self join
SELECT e.name, m.name boss_name, m.pay - e.pay gap FROM staff e LEFT OUTER JOIN staff m ON e.boss = m.id
--> .name <- staff.name; .boss_name <- staff.name; .gap <- staff.pay
-- case: bracketed joins
SELECT title, city FROM ((sales s JOIN items i ON s.sku = i.sku) LEFT JOIN (SELECT * FROM users) u ON u.user_id = s.user_id)
--> .title <- items.title; .city <- users.city
-- case: lateral subquery (postgres)
SELECT x.m FROM users u, LATERAL (SELECT max(price) + u.tier m FROM sales WHERE user_id = u.user_id) x
--> .m <- sales.price, users.tier
-- case: in and exists in the select list
SELECT k IN (SELECT id FROM sales) a, EXISTS (SELECT qty FROM sales WHERE id = k) b FROM pair
--> .a <- pair.k, sales.id
--rows: filter sales.id, pair.k
-- case: quantified comparisons
SELECT k FROM pair WHERE v > ALL (SELECT qty FROM sales) AND k NOT LIKE ANY ('a%', 'b%') AND (k, v) NOT IN (SELECT k, v FROM pair2)
--> .k <- pair.k
--rows: filter pair.k, pair.v, sales.qty, pair2.k, pair2.v
-- case: a column wins over a lateral alias
SELECT qty AS price, price * 2 AS d FROM sales
--> .price <- sales.qty; .d <- sales.price
-- case: group by alias, rollup and sets
SELECT year(day) y, sum(qty) n FROM sales GROUP BY y, ROLLUP (sku), GROUPING SETS ((id, user_id), ()) HAVING n > 1 ORDER BY 2
--> .y <- sales.day; .n <- sales.qty
--rows: group_by sales.day, sales.sku, sales.id, sales.user_id; filter sales.qty; sort sales.qty
-- case: group by all leaves out what is made of aggregates
SELECT sku, sum(qty) n, n * 2 d FROM sales GROUP BY ALL
--> .sku <- sales.sku; .n <- sales.qty; .d <- sales.qty
--rows: group_by sales.sku
-- case: distinct groups by a column that is then dropped
SELECT k FROM (SELECT DISTINCT k, v FROM pair)
--> .k <- pair.k
--rows: group_by pair.v
-- case: named windows
SELECT lag(qty) IGNORE NULLS OVER (w ORDER BY day ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) p FROM sales WINDOW w AS (PARTITION BY sku)
--> .p <- sales.qty, sales.day, sales.sku
-- case: qualify by alias (no schemas)
SELECT a, row_number() OVER (PARTITION BY a ORDER BY b) rn FROM s QUALIFY rn = 1
--> .a <- s.a; .rn <- s.a, s.b
--rows: filter s.a, s.b
-- case: filter and within group
SELECT count(*) FILTER (WHERE qty > 1) a, percentile_cont(0.5) WITHIN GROUP (ORDER BY price) b FROM sales
--> .a <- sales.qty; .b <- sales.price
-- case: units are not columns
SELECT datediff(day, day, now()) a, extract(YEAR FROM day) b, timestampadd(HOUR, qty, '2024') c, datediff(day, id) d, now() - INTERVAL 1 DAY 2 HOURS e FROM sales
--> .a <- sales.day; .b <- sales.day; .c <- sales.qty; .d <- sales.day, sales.id
-- case: calls with words between arguments (no schemas)
SELECT trim(BOTH 'x' FROM a) a, substring(b FROM 1 FOR n) b, position('x' IN c) c, overlay(d PLACING e FROM 1) d, cast(f AS array<struct<g: int>>) f FROM s
--> .a <- s.a; .b <- s.b, s.n; .c <- s.c; .d <- s.d, s.e; .f <- s.f
-- case: constants that look like columns (no schemas)
SELECT current_date a, DATE '2024-01-01' b, :day c, ${n} d, 1.5BD e, "text" f, r'\' g, X'0A' h, 10L i, x j FROM s
--> .j <- s.x
-- case: keywords as names
SELECT key, date, end, order, values, left, `ANNÉE`, `a b` limit FROM odd
--> .key <- odd.key; .date <- odd.date; .end <- odd.end; .order <- odd.order; .values <- odd.values
--> .left <- odd.left; .année <- odd.année; .limit <- odd.a b
-- case: explode of a map and posexplode
SELECT k, p, t FROM events LATERAL VIEW explode(props) m AS k, v LATERAL VIEW posexplode(tags) x AS p, t
--> .k <- events.props; .p <- events.tags; .t <- events.tags
-- case: generators in the select list
SELECT id, stack(2, 'a', q1, 'b', q2) AS (label, n) FROM wide
--> .id <- wide.id; .n <- wide.q1, wide.q2
-- case: json tuple (hive, no schemas)
SELECT j.a, id FROM s LATERAL VIEW json_tuple(raw, 'a', 'b') j AS a, b
--> .a <- s.raw; .id <- s.id
-- case: unnest of two arrays with ordinality (trino)
SELECT a, b FROM events CROSS JOIN UNNEST(tags, props) WITH ORDINALITY AS x (a, b, n)
--> .a <- events.tags; .b <- events.props
-- case: flatten (snowflake)
SELECT f.value:name::string n, raw:a[0].b::int b FROM events, LATERAL FLATTEN(input => tags) f
--> .n <- events.tags; .b <- events.raw
-- case: unnest named by its alias (bigquery)
SELECT tag.name, DATE_TRUNC(ts, MONTH) m FROM events, UNNEST(tags) AS tag WITH OFFSET pos
--> .name <- events.tags.name; .m <- events.ts
-- case: pivot
SELECT * FROM (SELECT sku, day, qty, price FROM sales) PIVOT (sum(qty) n, max(price) p FOR day IN ('mon' AS m, 2))
--> .sku <- sales.sku; .m_n <- sales.qty, sales.day; .m_p <- sales.price, sales.day
--> .2_n <- sales.qty, sales.day; .2_p <- sales.price, sales.day
-- case: unpivot of column groups
SELECT * FROM wide UNPIVOT INCLUDE NULLS ((q, r) FOR half IN ((q1, r1) AS h1, (q2, r2) AS h2))
--> .id <- wide.id; .q <- wide.q1, wide.q2; .r <- wide.r1, wide.r2
-- case: a field of a struct that the query builds
SELECT s.a, n.y, s.* FROM (SELECT struct(id a, qty) s, named_struct('x', sku, 'y', day) n FROM sales)
--> .a <- sales.id; .y <- sales.day; .qty <- sales.qty
-- case: fields through elements
SELECT e.geo.city, tags[id].name n, props['k'] p FROM events e
--> .city <- events.geo.city; .n <- events.tags.name, events.id; .p <- events.props
-- case: a field of the row with the latest time
SELECT max_by(struct(qty, price), day).qty q FROM sales
--> .q <- sales.qty, sales.day
-- case: nested lambdas
SELECT aggregate(filter(tags, (id, i) -> id > i), 0, (ts, x) -> ts + x + user_id) a FROM events
--> .a <- events.tags, events.user_id
-- case: json arrows are no lambdas (postgres)
SELECT lower(raw ->> 'a') a, coalesce(props -> 'b', geo #> '{c}') b, ts AT TIME ZONE 'UTC' c FROM events WHERE tags @> ARRAY['x']
--> .a <- events.raw; .b <- events.props, events.geo; .c <- events.ts
-- case: comprehension and struct literal (duckdb)
SELECT [id + 1 FOR id IN tags] a, {'x': ts, 'y': geo}.x b, raw.lower() c FROM events
--> .a <- events.tags; .b <- events.ts; .c <- events.raw
-- case: a star inside a call
SELECT to_json(struct(*)) j, count(*) n, hash(p.*) h FROM pair p
--> .j <- pair.k, pair.v; .h <- pair.k, pair.v
-- case: inline table
SELECT c.label, qty FROM sales JOIN VALUES (1, 'a'), (2, 'b') AS c (n, label) ON n = id
--> .qty <- sales.qty
-- case: pipes
FROM sales s |> JOIN items i ON s.sku = i.sku |> WHERE s.qty > 0 |> EXTEND qty * cost AS c |> AGGREGATE sum(c) AS total GROUP BY title
--> .title <- items.title; .total <- sales.qty, items.cost
-- case: qualified by schema (no schemas)
SELECT a.t.x, b.t.y, main.a.t.z FROM a.t JOIN b.t ON a.t.id = b.t.id
--> .x <- a.t.x; .y <- b.t.y; .z <- a.t.z
-- case: samples and hints
SELECT /*+ REPARTITION(3, v) */ k FROM pair TABLESAMPLE (10 PERCENT) REPEATABLE (1) p CLUSTER BY k
--> .k <- pair.k
-- case: lookup join (flink)
SELECT u.name FROM sales AS s JOIN users FOR SYSTEM_TIME AS OF s.day AS u ON s.user_id = u.user_id
--> .name <- users.name
-- case: double quotes where only names can stand
CREATE TABLE t AS SELECT "k", p."v" FROM "pair" p
--> t.k <- pair.k; t.v <- pair.v
-- case: a map built to be exploded
SELECT label, n FROM wide LATERAL VIEW explode(map('a', q1, 'b', q2)) x AS label, n
--> .n <- wide.q1, wide.q2
-- case: rows built to be unnested (trino)
SELECT q FROM wide CROSS JOIN UNNEST(ARRAY[ROW(q1, r1), ROW(q2, r2)]) x (q, r)
--> .q <- wide.q1, wide.q2
-- case: a table's star lists the keys of using first
CREATE VIEW t (a, b, c) AS SELECT f.* FROM feed f JOIN pair USING (k)
--> t.a <- feed.k; t.b <- feed.v; t.c <- feed.op
-- case: a key that was merged away stays ahead of a later one
CREATE VIEW t (a, b, c) AS SELECT f.* FROM (SELECT k FROM pair) p JOIN feed f USING (k) JOIN (SELECT 1 op) o USING (op)
--> t.a <- feed.k; t.b <- feed.op; t.c <- feed.v
-- case: in other engines it keeps its order (postgres)
CREATE VIEW t (a, b, c) AS SELECT f.* FROM feed f JOIN pair USING (k)
--> t.a <- feed.v; t.b <- feed.k; t.c <- feed.op
-- case: having means the alias unless the name is a key or aggregated
CREATE TABLE t AS SELECT sum(price) qty, max(day) id FROM sales GROUP BY sku HAVING qty > 1 AND min(id) > 0
--> t.qty <- sales.price; t.id <- sales.day
--rows: group_by sales.sku; filter sales.id, sales.price
-- case: unpivoted columns decide which rows there are
CREATE TABLE t AS SELECT id FROM wide UNPIVOT (v FOR q IN (q1, q2))
--> t.id <- wide.id
--rows: filter wide.q1, wide.q2
-- case: literals that look like names, and an absolute value (postgres, no schemas)
CREATE TABLE t AS SELECT 1_000.5 * @a x, U&'b' || $q1$ c $q1$ || d y FROM s
--> t.x <- s.a; t.y <- s.d
-- case: a unit before from (snowflake, no schemas)
CREATE TABLE t AS SELECT date_part(year FROM d) y FROM s
--> t.y <- s.d
-- case: an aggregate that is ordered by all (duckdb, no schemas)
CREATE TABLE t AS SELECT list(a ORDER BY ALL) y FROM s
--> t.y <- s.a
-- case: an aggregate is called by its text
CREATE TABLE t AS SELECT `sum(qty)` a FROM (SELECT SUM(s.qty) FROM sales s)
--> t.a <- sales.qty
-- case: an expression is called by its position (hive)
CREATE TABLE t AS SELECT s._c1 a FROM (SELECT sku, max(qty) FROM sales GROUP BY sku) s
--> t.a <- sales.qty
-- case: a pattern for all columns but some (hive)
CREATE TABLE t AS SELECT `(op|k)?+.+` FROM feed
--> t.v <- feed.v
-- case: distinct rows are counted by their columns
CREATE TABLE t AS SELECT count(DISTINCT *) n FROM pair
--> t.n <- pair.k, pair.v
-- case: aliases for a star (trino)
CREATE TABLE t AS SELECT p.* AS (a, b) FROM pair p
--> t.a <- pair.k; t.b <- pair.v
-- case: columns of a star, at a version, with a share as the limit (duckdb)
CREATE TABLE t AS SELECT COLUMNS(* EXCLUDE (k)) FROM pair p AT (VERSION => 2) LIMIT 10%
--> t.v <- pair.v
--tables: pair@2 > t
-- case: a pivot with its own groups (duckdb)
CREATE TABLE t AS FROM sales PIVOT (sum(qty) FOR sku IN ('a') GROUP BY day)
--> t.day <- sales.day; t.a <- sales.qty, sales.sku
