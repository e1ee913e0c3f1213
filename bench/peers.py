"""What a crawl is compared with, and a real writer.

peers.py loop ROOT | history TABLE...   prints the commits that it saw
peers.py rebuild DAYS TABLE...          prints the bytes of the commits that it wrote
"""

import json
import sys
from pathlib import Path


def loop(root: str) -> int:
    """Parses every action and its statistics, and keeps nothing."""
    files = list(Path(root).glob("*/*/_delta_log/*.json"))
    for file in files:
        with file.open() as lines:
            for line in lines:
                action = json.loads(line)
                if "add" in action:
                    json.loads(action["add"]["stats"])
    return len(files)


def history(tables: list[str]) -> int:
    from deltalake import DeltaTable

    return sum(len(list(DeltaTable(table).history())) for table in tables)


def rebuild(days: int, tables: list[str]) -> int:
    """Replaces each table, with its schema, that many times."""
    import pyarrow as pa  # type: ignore[import-untyped]
    from deltalake import DeltaTable, write_deltalake

    def log_bytes() -> int:
        return sum(file.stat().st_size for table in tables for file in Path(table).glob("_delta_log/*.json"))

    before = log_bytes()
    rows = pa.table({f"column_{at}": [at] for at in range(50)})
    for table in tables:
        target: str | DeltaTable = table
        for _ in range(days):
            write_deltalake(target, rows, mode="overwrite", schema_mode="overwrite")
            target = DeltaTable(table) if isinstance(target, str) else target
    return log_bytes() - before


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["loop", root]:
            print(loop(root))
        case ["rebuild", count, *paths]:
            print(rebuild(int(count), paths))
        case _:
            print(history(sys.argv[2:]))
