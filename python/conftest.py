import os

import pytest

from delta_lineage import _gaps


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch: pytest.MonkeyPatch) -> None:
    """No warning has been given yet, and no scheduler is running the tests."""
    monkeypatch.setattr(_gaps, "_said", set())
    for name in list(os.environ):
        if name.startswith(("AIRFLOW_CTX_", "DELTA_LINEAGE_")):
            monkeypatch.delenv(name)
