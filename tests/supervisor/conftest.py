"""Fixtures for a supervisor in a container of its own, and a controller that the test plays."""

import json
import subprocess
import textwrap

import pytest
from container import OBEDIENT_SHELL, PROGRAM, Container
from fake_controller import FakeController

from harness import network


@pytest.fixture
def private_network():
    with network.private_loopback():
        yield


@pytest.fixture
def controller(private_network):
    with FakeController() as fake:
        yield fake


@pytest.fixture
def start(controller, tmp_path):
    """Starts a directed supervisor, unless `settings` is None. Its keys replace those of a lone worker's."""
    containers = []

    def start_container(*command, settings=(), **keywords):
        usual = {
            "replica": "worker-0",
            "replicas": {"worker": 1},
            "service": "job",
            "jobUrl": controller.url,
            "graceSeconds": 600,
            "checkpointDir": str(tmp_path / "checkpoints"),
        }
        options = [] if settings is None else ["--directed=" + json.dumps(usual | dict(settings))]
        containers.append(Container(tmp_path, options, command or OBEDIENT_SHELL, **keywords))
        if not command:
            containers[-1].await_output("started")
        return containers[-1]

    yield start_container
    for container in containers:
        container.close()
        print(container.output()[-2000:], container.errors()[-2000:], sep="\n")


@pytest.fixture
def hooked_program(tmp_path):
    subprocess.run([PROGRAM, "install", tmp_path / "supervisor"], check=True)
    return tmp_path / "supervisor"


@pytest.fixture
def python(start, hooked_program, tmp_path):
    """Runs a script under an installed supervisor, optionally through shell code that ends with "$@"."""

    def run(source, shell='exec "$@"', **variables):
        (tmp_path / "code").mkdir(exist_ok=True)
        (tmp_path / "code/train.py").write_text(textwrap.dedent(source).lstrip())
        command = ["sh", "-c", shell, "sh", "/usr/bin/python3", "code/train.py"]
        return start(*command, program=hooked_program, variables=variables)

    return run
