"""Buckets behind a mount. Each mount stands for one node's, and all of them go when the bucket's `with` ends."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

from . import network
from .scripts import CACHE
from .waiting import wait_until

RCLONE = CACHE / "rclone/bin/rclone"


class MountedBucket(contextlib.ExitStack):
    """`objects` is the folder that holds what has reached the bucket. Read it, but write only through a mount."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.objects = folder / "buckets/bucket"
        self.objects.mkdir(parents=True)
        self.log = folder / "log"
        self.log.touch()
        self._mounts = []

    def mount(self, place):
        place.mkdir(parents=True, exist_ok=True)
        server = self._start(*self._mount_command(place))
        self._mounts.append(server)
        self.callback(subprocess.run, ["umount", "--lazy", place], check=False)
        wait_until(lambda: place.is_mount() or server.poll() is not None, f"a mount at {place}", poll=0.05)
        assert place.is_mount(), self.log.read_text()
        return place

    def _start(self, *command):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "AWS_EC2_METADATA_DISABLED": "true"}
        with open(self.log, "a") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process


class StrictBucket(MountedBucket):
    """Mounts with the limits of Mountpoint and gcsfuse."""

    def _mount_command(self, place):
        # Isolated, since this folder's operator.py would hide Python's own.
        return sys.executable, "-I", Path(__file__).with_name("bucket_fs.py"), self.objects, place, self.log

    def written(self):
        """The name of each object that was written, as often as it was."""
        return [line.removeprefix("put /") for line in self.log.read_text().splitlines() if line.startswith("put ")]

    def refusals(self):
        return [line for line in self.log.read_text().splitlines() if line.startswith("refused-")]


class RcloneBucket(MountedBucket):
    """`rclone mount` with its defaults, over an S3 server on loopback."""

    def __enter__(self):
        self.port = network.free_port()
        address = f"--addr=127.0.0.1:{self.port}"
        # With -vv its log names each object that is written.
        self._server = self._start(RCLONE, "serve", "s3", address, "--auth-key=dummy,dummy", "-vv", self.objects.parent)
        return super().__enter__()

    @contextlib.contextmanager
    def outage(self):
        """Requests hang meanwhile."""
        self._server.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._server.send_signal(signal.SIGCONT)

    def forget_listings(self):
        """As the mounts do by themselves after five minutes."""
        for mount in self._mounts:
            mount.send_signal(signal.SIGHUP)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _mount_command(self, place):
        wait_until(self._listens, "the S3 server", poll=0.05)
        remote = (
            f":s3,provider=Rclone,access_key_id=dummy,secret_access_key=dummy,endpoint='http://127.0.0.1:{self.port}'"
        )
        return RCLONE, "mount", "--allow-other", f"{remote}:bucket", place

    def written(self):
        """The name of each object that was written, as often as it was."""
        return re.findall(r"CREATE OBJECT: bucket (\S+)", self.log.read_text())
