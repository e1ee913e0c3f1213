"""Reads statements as JSON and prints the column edges that sqlglot finds in each, or why it finds none."""

import json
import logging
import sys
import time

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer import build_scope, qualify

Schemas = dict[str, list[str]]


def split(statement: exp.Expr, schemas: Schemas) -> tuple[str, list[str], exp.Expr]:
    """The target, its columns by position where they are known, and the query. sqlglot traces queries only."""
    if isinstance(statement, exp.Query):
        return "", [], statement
    if not isinstance(statement, exp.Insert | exp.Create) or not isinstance(statement.expression, exp.Query):
        raise NotImplementedError(f"no lineage for {statement.key}")
    target, query = statement.this, statement.expression
    if ctes := statement.args.get("with_"):
        query.set("with_", ctes)
    if isinstance(target, exp.Schema):
        return target.this.name, [column.name for column in target.expressions], query
    by_position = isinstance(statement, exp.Insert) and not statement.args.get("by_name")
    fixed = {equal.this.name for partition in target.find_all(exp.Partition) for equal in partition.find_all(exp.EQ)}
    columns = [name for name in schemas.get(target.name, []) if name not in fixed]
    return target.name, columns if by_position else [], query


def edges(sql: str, dialect: str | None, schemas: Schemas) -> list[str]:
    statements = [statement for statement in sqlglot.parse(sql, dialect=dialect) if statement]
    if len(statements) != 1:
        raise NotImplementedError("no lineage for scripts")
    target, names, query = split(statements[0], schemas)
    used = {table.name.lower() for table in query.find_all(exp.Table)}
    schema = {table: dict.fromkeys(columns, "unknown") for table, columns in schemas.items() if table in used}
    # Qualifying once, not once for each column, is sqlglot's fastest way.
    query = qualify.qualify(query.unnest(), dialect=dialect, schema=schema, validate_qualify_columns=False)
    if len(set(query.named_selects)) < len(query.named_selects):
        # sqlglot finds a column by its name, so names must differ.
        for index, select in enumerate(query.selects):
            select.replace(exp.alias_(select.unalias(), f"c{index}"))
    scope = build_scope(query)
    found = set()
    for index, output in enumerate(query.named_selects):
        name = names[index] if index < len(names) else output
        root = lineage(exp.column(output, quoted=True), query, schema, dialect=dialect, scope=scope, copy=False)
        for node in root.walk():
            if not node.downstream and isinstance(node.expression, exp.Table):
                column = node.name.rsplit(".", 1)[-1].strip('"`[]')
                found.add(f"{target}.{name} <- {node.expression.name}.{column}".lower())
    return sorted(found)


def main() -> None:
    logging.disable(logging.CRITICAL)
    answers = []
    for item in json.load(sys.stdin):
        dialect = None if item["dialect"] in ("ansi", "flink") else item["dialect"]
        start = time.perf_counter()
        try:
            answer = {"edges": edges(item["sql"], dialect, item["schemas"])}
        except Exception as error:  # Any failure is an answer to count.
            answer = {"error": f"{type(error).__name__}: {str(error)[:100]}"}
        answers.append({**answer, "ms": (time.perf_counter() - start) * 1000})
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
