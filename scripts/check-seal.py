#!/usr/bin/env python3
"""Recomputes a table's hashes in a seal from its log files, as docs/audit.md describes them.

    python3 scripts/check-seal.py SEAL TABLE [FOLDER]

TABLE is a name, location or id in the seal. FOLDER holds _delta_log, and is by default the sealed location.
It exits 0 if the hashes agree, 4 if one differs, and 1 if they cannot be computed.
It needs only Python's standard library, and shares no code with delta-lineage.
"""

import hashlib
import hmac
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, TypedDict

NO_SEPARATOR = re.compile(r"[^\s,\[\]]")


class Part(TypedDict):
    sha256: str
    versions: list[list[int]]


PartName = Literal["files", "contents", "records"]


class Entry(TypedDict, total=False):
    table_id: int
    table_name: str
    location: str
    files: Part
    contents: Part
    records: Part


class Seal(TypedDict):
    format: str
    sha256: str
    redaction: str
    tables: list[Entry]


class Number(str):
    """A JSON number, with the digits that it was written with."""


class Members(list[tuple[str, object]]):
    """A JSON object, with its keys in order."""


def plain(value: object) -> str:
    if isinstance(value, Members):
        return "{" + ",".join(f"{plain(key)}:{plain(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(plain, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def utf8(text: str) -> bytes:
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def objects(data: bytes) -> Iterator[Members]:
    text = data.decode(json.detect_encoding(data))
    decoder = json.JSONDecoder(object_pairs_hook=Members, parse_int=Number, parse_float=Number)
    at = 0
    while start := NO_SEPARATOR.search(text, at):
        value, at = decoder.raw_decode(text, start.start())
        yield value


def content_hash(data: bytes) -> str:
    return sha256(utf8("".join(plain(each) + "\n" for each in objects(data))))[:32]


def record_hash(data: bytes) -> str:
    values: list[bytes | None] = [None]
    for kind, body in (member for each in objects(data) for member in each):
        if body is None or kind in ("add", "remove", "cdc"):
            continue
        if kind == "commitInfo" and values[0] is None:
            values[0] = utf8(plain(body))
        else:
            values += [utf8(kind), utf8(plain(body))]
    return sha256(b"".join(b"-," if value is None else b"%d:%s," % (len(value), value) for value in values))


def read_seal(file: str) -> Seal:
    seal: Seal = json.loads(Path(file).read_bytes())
    if seal["format"] != "delta-lineage-seal/1":
        sys.exit(f"{file} has a format that this script does not know.")
    content = {key: value for key, value in seal.items() if key != "sha256"}
    if seal["sha256"] != sha256(utf8(json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False))):
        sys.exit(f"{file} is damaged: its content does not give its own sha256.")
    return seal


def main(file: str, table: str, folder: str = "") -> int:
    seal = read_seal(file)
    entries = [
        each for each in seal["tables"] if table in (each["table_name"], each["location"], str(each["table_id"]))
    ]
    if len(entries) != 1:
        sys.exit(f"The seal has {len(entries)} tables called {table}. Give one table's table_id from the seal.")
    [entry] = entries
    key = os.environ.get("DELTA_LINEAGE_REDACT_KEY", "").strip() if seal["redaction"] == "keyed" else None
    if key == "":
        sys.exit("The registry is redacted with a key. Set DELTA_LINEAGE_REDACT_KEY to it.")

    hashers: dict[PartName, Callable[[bytes], str]] = {"files": sha256, "contents": content_hash}
    if seal["redaction"] == "none":
        hashers["records"] = record_hash
    parts = [name for name in hashers if name in entry]
    if not parts:
        sys.exit(f"The seal has no hash of {table} that log files can give.")
    differs = False
    for name in parts:
        lines = hashlib.sha256()
        for version in (each for first, last in entry[name]["versions"] for each in range(first, last + 1)):
            path = Path(folder or entry["location"], "_delta_log", f"{version:020}.json")
            leaf = hashers[name](path.read_bytes())
            if key:
                leaf = hmac.new(key.encode(), leaf.encode(), "sha256").hexdigest()[: len(leaf)]
            lines.update(f"{leaf}  {path.name}\n".encode())
        agrees = lines.hexdigest() == entry[name]["sha256"]
        print(f"{name:8} {lines.hexdigest()} {'agrees' if agrees else 'DIFFERS'}")
        differs = differs or not agrees
    return 4 if differs else 0


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        sys.exit(main(*sys.argv[1:]))
    except OSError as error:
        sys.exit(f"{error.filename} cannot be read: {error.strerror}. Every sealed commit is needed, on a local disk.")
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"The seal or a log file is not the JSON that it should be: {error}")
