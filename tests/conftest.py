"""Fixtures for tests on a real cluster.

A run starts one private cluster of three nodes and installs build/image.tar there with Helm.
With TEST_CLUSTER set to the LAB_NAME of such a cluster that is up, it uses that one as it is.
With TEST_KEEP set, it leaves namespaces behind.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, LocalController, Namespace, Operator, locks, scripts  # noqa: E402
from harness.bucket import Bucket  # noqa: E402
from harness.plugin import Plugin  # noqa: E402

# The first process of a run sets this, and the xdist workers inherit it.
RUN_FOLDER = "TEST_RUN_FOLDER"
HEAVY_TESTS_AT_ONCE = 2


def run_folder():
    return Path(os.environ[RUN_FOLDER])


def cluster_of_the_run(kind):
    return Cluster(f"{run_folder().name}-{kind}")


def start_once(kind, start):
    """Returns the run's cluster of that kind, which the first test to ask for it starts."""
    shared = cluster_of_the_run(kind)
    tried, ready = run_folder() / f"{kind}-tried", run_folder() / f"{kind}-ready"
    with locks.hold(run_folder() / f"{kind}-start", exclusive=True):
        if not tried.exists():
            tried.touch()
            start(shared)
            ready.touch()
    assert ready.exists(), "the cluster did not start; the first error of this run says why"
    return shared


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    os.environ[RUN_FOLDER] = tempfile.mkdtemp(prefix="test-")
    config.add_cleanup(lambda: shutil.rmtree(run_folder()))
    for kind in ("whole", "api"):
        config.add_cleanup(cluster_of_the_run(kind).down)


def pytest_collection_modifyitems(items):
    """Spreads the heavy tests over the first half. Workers take runs of neighbours, so one would get them all."""
    heavy = [item for item in items if item.get_closest_marker("heavy")]
    items[:] = [item for item in items if item not in heavy]
    gap = 1 + len(items) // (2 * len(heavy) + 1)
    for number, item in enumerate(heavy):
        items.insert(number * gap, item)
    items.sort(key=lambda item: bool(item.get_closest_marker("disruptive")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and call.when == "call":
        for name, fixture in item.funcargs.items():
            if isinstance(fixture, Namespace | Operator | LocalController | Bucket):
                try:
                    report.sections.append((name, fixture.describe()))
                except Exception as error:  # A broken cluster must not hide the test's own failure.
                    report.sections.append((name, f"cannot be described: {error!r}"))


@pytest.fixture(autouse=True)
def turn(request):
    """Holds the test back until its markers let it run."""
    with contextlib.ExitStack() as held:
        if request.node.get_closest_marker("heavy"):
            held.enter_context(locks.one_of(HEAVY_TESTS_AT_ONCE, run_folder() / "heavy"))
        alone = bool(request.node.get_closest_marker("disruptive"))
        held.enter_context(locks.hold(run_folder() / "turn", exclusive=alone))
        yield


@pytest.fixture(scope="session")
def cluster():
    """The cluster that all tests share, with the chart installed and its controllers on node1."""
    if name := os.environ.get("TEST_CLUSTER"):
        scripts.run("cluster", "env", LAB_NAME=name)
        return Cluster(name)
    return start_once("whole", lambda shared: shared.up("--nodes", "3").deploy())


@pytest.fixture
def operator(cluster, request):
    """The installed controller. A disruptive test leaves it whole for the next one."""
    installed = Operator(cluster)
    yield installed
    if request.node.get_closest_marker("disruptive"):
        installed.wait_ready()


@pytest.fixture
def namespace(cluster, operator):
    """A namespace for this test alone."""
    fresh = Namespace.create(cluster)
    yield fresh
    if not os.environ.get("TEST_KEEP"):
        fresh.delete()


@pytest.fixture
def other_namespace(cluster):
    """A second tenant's."""
    fresh = Namespace.create(cluster)
    yield fresh
    fresh.delete()


@pytest.fixture
def private_node(cluster):
    """The name of a further node of the shared cluster, which this test alone uses and may harm."""
    with cluster.private_node() as node:
        yield node


@pytest.fixture
def bucket(namespace):
    """A bucket for this test alone, on the cluster's S3 server, with a Secret for it in the test's namespace."""
    with Bucket(namespace) as fresh:
        yield fresh


@pytest.fixture
def spare_cluster():
    """Starts a cluster for this test alone, with nothing installed: spare_cluster(*flags of `cluster up`)."""
    spare = Cluster(f"{run_folder().name}-{os.getpid()}")
    yield spare.up
    spare.down()


@pytest.fixture(scope="session")
def api_cluster():
    """An API server that tests share, with the CRD. No pod runs there, and nothing collects garbage."""
    return start_once("api", lambda shared: shared.up("--api-only").install_crd())


@pytest.fixture
def private_api_cluster(spare_cluster):
    """The same, for this test alone."""
    return spare_cluster("--api-only").install_crd()


@pytest.fixture
def unwatched_namespace(api_cluster):
    return Namespace.create(api_cluster)


@pytest.fixture
def local_controller(unwatched_namespace, tmp_path):
    """build/bin/trainingjob-controller, running the jobs of api_namespace through --kubeconfig."""
    with LocalController.of(unwatched_namespace, tmp_path / "controller.log") as controller:
        yield controller


@pytest.fixture
def api_namespace(unwatched_namespace, local_controller):
    """A namespace of api_cluster, which local_controller watches."""
    return unwatched_namespace


@pytest.fixture
def user(namespace, tmp_path):
    """The plugin, in an empty folder, with the rights of the chart's role for users and no more."""
    (tmp_path / "project").mkdir()
    with Plugin(namespace, tmp_path / "project") as plugin:
        yield plugin.act_as_user()
