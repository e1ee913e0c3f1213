"""Carries a stamp in Spark's session setting, for writes that take no options."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ._gaps import attempt, warn_once

SETTING = "spark.databricks.delta.commitInfo.userMetadata"

_shared_setting = threading.RLock()


def is_connect(spark_object: object) -> bool:
    return any(".connect." in kind.__module__ for kind in type(spark_object).__mro__)


def spark_property(spark: Any, key: str) -> str | None:
    value: str | None = None
    # Managed clusters refuse keys that they do not know, and most Sparks have none of these.
    with suppress(Exception):
        value = (not is_connect(spark) and spark.sparkContext.getLocalProperty(key)) or spark.conf.get(key, None)
    return value


@contextmanager
def private_session(spark: Any, make_copy: Callable[[Any], Any] | None = None) -> Iterator[Any]:
    """A copy of `spark` that no other thread writes through. Failing that, `spark` itself, one stamp at a time."""
    copy = attempt(
        lambda: (make_copy or clone)(spark),
        "The session cannot be copied, so stamped statements take turns. A write without this package on "
        "another thread may carry their stamp, which the crawler tells by its target.",
    )
    if copy is None:
        with _shared_setting:
            yield spark
        return
    try:
        yield copy
    finally:
        _release(copy)


@contextmanager
def setting(session: Any, stamp: str | None) -> Iterator[None]:
    previous = spark_property(session, SETTING)

    def apply() -> bool:
        session.conf.set(SETTING, stamp)
        return True

    def restore() -> None:
        if previous is None:
            session.conf.unset(SETTING)
        else:
            session.conf.set(SETTING, previous)

    applied = stamp is not None and attempt(apply, f"This Spark refuses {SETTING}, so statements get no stamp.")
    try:
        yield
    finally:
        if applied:
            attempt(restore, f"{SETTING} could not be cleared.")


def detach(result: Any, spark: Any) -> Any:
    """A command's result as a DataFrame of the caller's session, which outlives the private one."""
    if result is None or result.sparkSession is spark:
        return result
    problem = "A statement's result could not be copied from its private session."
    copy = attempt(lambda: spark.createDataFrame(result.collect(), result.schema), problem)
    return result if copy is None else copy


def clone(spark: Any) -> Any:
    if is_connect(spark):
        copy = spark.cloneSession()
    else:
        copy = type(spark)(spark.sparkContext, spark._jsparkSession.cloneSession())
    try:
        # A copy forgets USE of any catalog but the built-in one.
        catalog = spark.catalog.currentCatalog()
        if catalog != "spark_catalog" or copy.catalog.currentCatalog() != catalog:
            copy.catalog.setCurrentCatalog(catalog)
            copy.catalog.setCurrentDatabase(spark.catalog.currentDatabase())
    except Exception:
        _release(copy)
        raise
    return copy


def _release(copy: Any) -> None:
    # Not stop(), which also ends a classic session's SparkContext and a local Connect server.
    if is_connect(copy):
        try:
            copy.client.release_session()
            copy.client.close()
        except Exception as error:
            warn_once("A private session could not be released, and is left to expire.", error)
