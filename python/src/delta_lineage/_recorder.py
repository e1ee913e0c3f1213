"""Puts off the calls to one of Spark's builders until its last one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def on(self, builder: Any) -> Any:
        return getattr(builder, self.name)(*self.args, **self.kwargs)

    def first(self, *keywords: str) -> Any:
        return self.args[0] if self.args else next((self.kwargs[key] for key in keywords if key in self.kwargs), None)


class Recorder:
    """Collects a builder's calls. The DataFrame they apply to depends on the target, which comes last."""

    def __init__(self, model: object, endings: set[str], finish: Callable[[list[Call], Call], object]) -> None:
        self._model = model
        self._endings = endings
        self._finish = finish
        self._calls: list[Call] = []

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("_") or not hasattr(self._model, name):
            raise AttributeError(f"The writer has no method {name!r}")

        def record(*args: Any, **kwargs: Any) -> object:
            if name in self._endings:
                return self._finish(self._calls, Call(name, args, kwargs))
            self._calls.append(Call(name, args, kwargs))
            return self

        return record


def replay(builder: Any, calls: list[Call]) -> Any:
    for call in calls:
        builder = call.on(builder)
    return builder
