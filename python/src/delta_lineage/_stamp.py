"""The stamp and its JSON. docs/stamping.md has the format."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import unquote

from ._gaps import attempt, warn_once
from ._identity import Identity

# Stands in for the start where data was read before the call: no script reads before its imports.
IMPORTED_AT = datetime.now(timezone.utc)


@dataclass(frozen=True)
class Source:
    """A table that a write read. Give `version` only if it is certainly the one that was read."""

    table: str | None = None
    path: str | None = None
    version: int | None = None
    changes_from: int | None = None


class Details(TypedDict, total=False):
    """What every entry point takes as keywords."""

    job: str
    job_version: str
    run: str
    user: str
    sources: Sequence[object]
    started_at: datetime


@dataclass
class Stamp:
    started_at: datetime = field(default_factory=lambda: datetime.now(timezone.utc))
    sql: str | None = None
    dialect: str | None = None
    target: Source | None = None
    # None says "unknown", and an empty list "nothing was read".
    sources: list[Source] | None = None
    temporary_views: list[str] = field(default_factory=list)
    note: str | None = None

    def add_sources(self, sources: Iterable[Source]) -> None:
        self.sources = _distinct([*(self.sources or []), *sources])

    def read_since(self, time: datetime) -> None:
        self.started_at = min(self.started_at, time)

    def to_json(self, details: Details, identity: Identity) -> str:
        for key in details.keys() - Details.__annotations__.keys():
            warn_once(f"There is no option {key!r}, so it is ignored.")
        self._declare(details)
        fields = {
            "sql": self.sql,
            "dialect": self.dialect if self.sql else None,
            "user": _text(details.get("user", identity.user)),
            "jobId": _text(details.get("job", identity.job)),
            "jobVersion": _text(details.get("job_version", identity.job_version)),
            "runId": _text(details.get("run", identity.run)),
            "startedAt": self.started_at.astimezone(timezone.utc).isoformat(timespec="milliseconds"),
            "target": self.target and _entry(self.target),
            "sources": None if self.sources is None else [_entry(source) for source in self.sources],
            "temporaryViews": self.temporary_views or None,
            "note": self.note,
        }
        text = json.dumps(_present(fields), separators=(",", ":"))
        # Spark expands ${env:NAME} and the like in a setting's value.
        return text.replace("${", "\\u0024{")

    def _declare(self, details: Details) -> None:
        given = details.get("sources")
        if given is not None:
            entries = given if isinstance(given, (list, tuple, set)) else [given]
            problem = "An entry of `sources` is no name, path, Source or deltalake table, so it is left out."
            declared = [source for entry in entries if (source := _try_source(entry, problem))]
            if declared or not entries:
                self.add_sources(declared)
            if declared:
                self.read_since(IMPORTED_AT)
        if start := details.get("started_at"):
            problem = "`started_at` is no datetime, so it is ignored."
            self.started_at = attempt(lambda: start.astimezone(timezone.utc), problem) or self.started_at


def as_source(value: Any) -> Source:
    """Reads a Source, a name, a location or a deltalake `DeltaTable`."""
    if isinstance(value, Source):
        if not (value.table or value.path):
            raise ValueError("a Source needs a table or a path")
        return value
    if isinstance(value, os.PathLike):
        return Source(path=str(Path(value).resolve()))
    if isinstance(value, str):
        # A slash outside quotes is in no table's name.
        if "/" in value and "`" not in value and not is_location(value):
            return Source(path=str(Path(value).resolve()))
        return Source(path=value) if is_location(value) else Source(table=value)
    return Source(value.metadata().name, from_uri(value.table_uri), value.version())


def is_location(text: str) -> bool:
    return re.match(r"/|[A-Za-z][A-Za-z0-9+.-]*:/", text) is not None


def from_uri(uri: str) -> str:
    """Older releases of deltalake leave out `file://`, but encode the path all the same."""
    return unquote(uri).removeprefix("file://").rstrip("/")


def same_place(a: str | None, b: str | None) -> bool:
    def plain(location: str) -> str:
        return re.sub(r"^file:/+", "/", re.sub(r"^s3[an]:", "s3:", location)).rstrip("/")

    return a is not None and b is not None and plain(a) == plain(b)


def _try_source(entry: object, problem: str) -> Source | None:
    return attempt(lambda: as_source(entry), problem)


def _distinct(sources: list[Source]) -> list[Source]:
    """Where one read of a table has no version, another read's version would pass for the whole truth."""
    unknown = [source for source in sources if source.version is None]
    known = [s for s in sources if s.version is None or not any(same_place(s.path, u.path) for u in unknown)]
    return list(dict.fromkeys(known))


def _entry(source: Source) -> dict[str, object]:
    path = source.path and os.fspath(source.path)
    return _present(
        {"table": source.table, "path": path, "version": source.version, "changesFrom": source.changes_from}
    )


def _present(fields: dict[str, Any]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}


def _text(value: object) -> str | None:
    return None if value is None else str(value)
