"""Prints the 99 TPC-DS queries as JSON, each as a view with numbered columns so that answers compare by position."""

import json
import sys
from importlib.metadata import files

import duckdb


def main() -> None:
    extension = next(file for file in files("duckdb-extension-tpcds") or [] if file.suffix == ".duckdb_extension")
    connection = duckdb.connect()
    connection.load_extension(str(extension.locate()))
    connection.execute("CALL dsdgen(sf = 0)")
    columns = "SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns() WHERE NOT internal"
    schemas = dict(connection.execute(f"{columns} GROUP BY 1").fetchall())
    queries = []
    for number, query in connection.execute("FROM tpcds_queries()").fetchall():
        width = len(connection.execute(f"DESCRIBE {query}").fetchall())
        names = ", ".join(f"c{index}" for index in range(width))
        sql = f"CREATE VIEW result ({names}) AS {query}"
        queries.append({"name": f"query {number}", "sql": sql, "dialect": "duckdb", "schemas": schemas})
    json.dump(queries, sys.stdout)


if __name__ == "__main__":
    main()
