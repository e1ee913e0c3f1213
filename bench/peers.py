"""What a crawl is compared with. Usage: peers.py loop ROOT | history TABLE... Prints the commits that it saw."""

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


if __name__ == "__main__":
    print(loop(sys.argv[2]) if sys.argv[1] == "loop" else history(sys.argv[2:]))
