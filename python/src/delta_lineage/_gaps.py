"""Tells the user, once, that a stamp holds less than it could."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Not the warnings module: under `-W error` that would fail the write.
_logger = logging.getLogger("delta_lineage")
_said: set[str] = set()
_lock = threading.Lock()


def warn_once(message: str, cause: BaseException | None = None) -> None:
    with _lock:
        if message in _said:
            return
        _said.add(message)
    detail = "" if cause is None else f" ({type(cause).__name__}: {str(cause).strip().partition(chr(10))[0][:200]})"
    _logger.warning("delta-lineage: %s%s", message, detail)


def attempt(work: Callable[[], T], otherwise: str) -> T | None:
    """Runs work that only serves the stamp, and so must never fail the write."""
    try:
        return work()
    except Exception as error:
        warn_once(otherwise, error)
        return None
