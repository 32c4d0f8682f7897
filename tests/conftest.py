import os
import re
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from tests.support.data import why_absent
from tests.support.kafka import running_broker
from tests.support.programs import require
from tests.support.site import KafkaSite, Site

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    max_examples=int(os.environ.get("EXAMPLES", "150")),
)
settings.load_profile("seeded")

# Hundreds of short processes and a few brokers start, and these spare them work that never pays.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")

_numbers = count()


def pytest_make_parametrize_id(val):
    """All test processes must find the same ids, and gzip writes the time into its bytes."""
    return f"{len(val)} bytes" if isinstance(val, bytes) and not val.isascii() else None


@pytest.fixture(scope="session")
def cluster():
    require("java", "mvn")
    with running_broker() as running:
        yield running


@pytest.fixture
def prefix(request):
    """A prefix of topics that no other test uses."""
    return re.sub(r"[^a-z]+", "-", request.node.name)[:60] + str(next(_numbers))


@pytest.fixture
def site(prefix, tmp_path):
    return Site(prefix, tmp_path)


@pytest.fixture
def kafka_site(cluster, prefix, tmp_path):
    return KafkaSite(cluster, prefix, tmp_path)


@pytest.fixture(params=["site", "kafka_site"], ids=["embedded", "kafka"])
def either_site(request):
    """Runs the test on each log."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def needs():
    """Returns a public data set's path, or skips the test."""

    def present(path):
        if reason := why_absent(path):
            pytest.skip(reason)
        return path

    return present
