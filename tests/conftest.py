"""Fixtures for tests on a real cluster.

A run starts one private cluster and installs build/image.tar there with Helm. With TEST_CLUSTER set to the
LAB_NAME of a cluster that is up, it uses that one as it is. With TEST_KEEP set, it leaves namespaces behind.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, LocalController, Namespace, Operator, locks, scripts  # noqa: E402

# The first process of a run sets this, and the xdist workers inherit it.
RUN_FOLDER = "TEST_RUN_FOLDER"
HEAVY_TESTS_AT_ONCE = 2


def run_folder():
    return Path(os.environ[RUN_FOLDER])


def private_cluster():
    return Cluster(run_folder().name)


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    os.environ[RUN_FOLDER] = tempfile.mkdtemp(prefix="test-")
    config.add_cleanup(lambda: shutil.rmtree(run_folder()))
    config.add_cleanup(private_cluster().down)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (bool(item.get_closest_marker("disruptive")), not item.get_closest_marker("heavy")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and call.when == "call":
        for name, fixture in item.funcargs.items():
            if isinstance(fixture, Namespace | Operator | LocalController):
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
    """The cluster that all tests share, with the chart installed."""
    if name := os.environ.get("TEST_CLUSTER"):
        scripts.run("cluster", "env", LAB_NAME=name)
        return Cluster(name)
    shared = private_cluster()
    tried, ready = run_folder() / "tried", run_folder() / "ready"
    with locks.hold(run_folder() / "start", exclusive=True):
        if not tried.exists():
            tried.touch()
            shared.up()
            shared.deploy()
            ready.touch()
    assert ready.exists(), "the cluster did not start; the first error of this run says why"
    return shared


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
def spare_cluster():
    """Starts a cluster for this test alone, with nothing installed: spare_cluster(api_only=False)."""
    spare = Cluster(f"{run_folder().name}-{os.getpid()}")
    yield spare.up
    spare.down()


@pytest.fixture
def api_cluster(spare_cluster):
    """An API server for this test alone, with the CRD. No pod runs there, and nothing collects garbage."""
    api_only = spare_cluster(api_only=True)
    api_only.kubectl("apply", "--server-side", "-f", scripts.ROOT / "crds")
    api_only.kubectl("wait", "--for=condition=Established", "crd/trainingjobs.trainingjob.dev")
    return api_only


@pytest.fixture
def local_controller(api_cluster, tmp_path):
    """build/bin/trainingjob-controller, running against api_cluster through --kubeconfig."""
    with LocalController(api_cluster, tmp_path / "controller.log") as controller:
        yield controller


@pytest.fixture
def api_namespace(api_cluster, local_controller):
    """A namespace of api_cluster, which local_controller watches."""
    return Namespace.create(api_cluster)
