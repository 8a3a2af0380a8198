"""The last release, which scripts/upgrade-test has built, on a cluster of its own."""

import os
from pathlib import Path

import pytest

from harness import Operator
from harness.operator import NAME, NAMESPACE

pytest.register_assert_rewrite("scene")


@pytest.fixture
def release():
    """Its folder, which is named as its image is tagged."""
    assert "TEST_RELEASE" in os.environ, "run this through scripts/upgrade-test"
    return Path(os.environ["TEST_RELEASE"])


@pytest.fixture
def cluster(spare_cluster, release):
    """Takes the place of the shared cluster, also for the fixtures `operator` and `namespace`."""
    own = spare_cluster("--nodes", "3")
    own.script("cluster", "import", release / "image.tar")
    chart = release / "source/helm" / NAME
    # On node1, every report passes the tap.
    values = [f"--set=image.tag={release.name}", r"--set=nodeSelector.kubernetes\.io/hostname=node1"]
    own.helm("install", NAME, chart, f"--namespace={NAMESPACE}", "--create-namespace", *values)
    Operator(own).wait_ready()
    return own
