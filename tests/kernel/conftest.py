"""Fixtures for the guest that scripts/kernel-test boots."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from tests.supervisor.conftest import controller, hooked_program, start  # noqa: F401


def pytest_configure():
    # These tests format a disk and start an NFS server.
    if "TEST_NFS_SERVER" not in os.environ:
        raise pytest.UsageError("run tests/kernel through scripts/kernel-test")


@pytest.fixture
def private_network():
    """The guest's loopback is private already, and the NFS server listens there."""


@pytest.fixture
def python_in_runc(start, hooked_program, tmp_path):  # noqa: F811
    """Runs a script under an installed supervisor. The options are those of runc.py."""

    def run(source, *options):
        (tmp_path / "train.py").write_text(textwrap.dedent(source).lstrip())
        tmp_path.parent.chmod(0o755)
        wrapper = [sys.executable, Path(__file__).with_name("runc.py"), *options, "--"]
        return start(sys.executable, "train.py", program=hooked_program, wrapper=wrapper)

    return run
