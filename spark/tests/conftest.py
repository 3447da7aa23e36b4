import subprocess

import pytest
from support import CHECKOUT

import local_cluster


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    session = local_cluster.start(
        tmp_path_factory.mktemp("spark"),
        {
            "spark.task.maxFailures": "2",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "Asia/Tokyo",
            "spark.driver.extraJavaOptions": quick_start,
            "spark.executor.extraJavaOptions": quick_start,
        },
    )
    yield session
    session.stop()


@pytest.fixture(scope="session")
def made_roots(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.run(["go", "run", "./spark/tests/snapshots", root], cwd=CHECKOUT, check=True)
    return root


@pytest.fixture
def large_root(made_roots):
    return made_roots / "large"
