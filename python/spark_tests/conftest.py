"""One real Spark, reached both as a classic session and through its own Spark Connect server."""

import os
import socket
from collections.abc import Iterator
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

import delta_lineage
from spark_lake import local_spark
from tables import Tables


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # Spark's Python workers import the package and these tests.
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(Path(delta_lineage.__file__).parents[1]), str(Path(__file__).parent)]
    )
    connect = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    # PySpark 3 ships no Connect server.
    has_connect = not pyspark.__version__.startswith("3.")
    spark = local_spark.start(tmp_path_factory.mktemp("lake"), connect if has_connect else {})
    yield spark
    spark.stop()


@pytest.fixture
def classic(server: SparkSession) -> SparkSession:
    return server.newSession()


@pytest.fixture
def connect(server: SparkSession, monkeypatch: pytest.MonkeyPatch) -> Iterator[object]:
    # Imported late, so that `-k "not connect"` runs without the client's dependencies.
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    session = ConnectSession(f"sc://127.0.0.1:{server.conf.get('spark.connect.grpc.binding.port')}")
    yield session
    session.stop()


@pytest.fixture(params=["classic", "connect"])
def spark(request: pytest.FixtureRequest) -> object:
    return request.getfixturevalue(request.param)


@pytest.fixture
def tables(server: SparkSession) -> Tables:
    return Tables(server)
