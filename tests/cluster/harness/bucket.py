"""A bucket on the cluster's S3 server, which pods reach through a relay that the test controls."""

import contextlib
import json
import os
import subprocess
from urllib.parse import urlsplit

from . import network
from .relay import Relay
from .scripts import CACHE
from .specs import merge
from .waiting import TIMEOUT, wait_until

OBJECTS_SHOWN = 80


class Bucket(contextlib.ExitStack):
    """The test's own reads and writes do not pass the relay, so they work during an outage."""

    SECRET = "bucket"

    def __init__(self, namespace):
        super().__init__()
        self._namespace, self._cluster = namespace, namespace.cluster
        self.name = namespace.name
        self.store = f"s3://{self.name}/runs"
        server = urlsplit(self._cluster.s3_variables["AWS_ENDPOINT_URL"])
        # The relay's threads stay in the network in which it is made.
        upstream, ipv6 = (server.hostname, server.port), ":" in server.hostname
        self._relay = self.enter_context(network.beside(self._cluster.pid, Relay, upstream, ipv6, server.hostname))
        self._endpoint = f"http://{network.host_port(server.hostname, self._relay.port)}"
        self.make(self.name)
        self.add_secret(self.SECRET)

    def make(self, name):
        """Makes a bucket on the same server, which goes with this one."""
        self._rclone("mkdir", f":s3:{name}")
        if not os.environ.get("TEST_KEEP"):
            self.callback(self._rclone, "purge", f":s3:{name}", check=False)

    def add_secret(self, name, **changes):
        variables = self._cluster.s3_variables | {"AWS_ENDPOINT_URL": self._endpoint} | changes
        self._cluster.api.create(
            f"{self._namespace.path}/secrets", {"metadata": {"name": name}, "stringData": variables}
        )

    def given_to(self, template, secret=SECRET):
        """Returns the pod template, with the Secret's variables in its first container."""
        first, *others = template["spec"]["containers"]
        return merge(
            template, {"spec": {"containers": [first | {"envFrom": [{"secretRef": {"name": secret}}]}, *others]}}
        )

    @property
    def flags(self):
        """What names the store to the plugin."""
        return ["--store", self.store, "--secret", self.SECRET]

    def _rclone(self, *arguments, stdin=b"", check=True):
        """It is given none of this machine's own settings or credentials."""
        variables = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "RCLONE_CONFIG": "/dev/null",
            "RCLONE_S3_PROVIDER": "SeaweedFS",
            "RCLONE_S3_ENDPOINT": self._cluster.s3_variables["AWS_ENDPOINT_URL"],
            "RCLONE_S3_ACCESS_KEY_ID": "admin",
            "RCLONE_S3_SECRET_ACCESS_KEY": "admin-secret",
        }

        def run():
            command = [CACHE / "rclone/bin/rclone", *arguments]
            return subprocess.run(command, input=stdin, env=variables, capture_output=True, timeout=TIMEOUT)

        result = network.beside(self._cluster.pid, run)
        assert result.returncode == 0 or not check, f"rclone {arguments}: {result.stderr.decode()}"
        return result.stdout

    def list(self, prefix=""):
        """Returns the size of each object whose key starts so, by the rest of its key."""
        flags = ["--recursive", "--fast-list", "--files-only", "--no-modtime", "--no-mimetype"]
        sizes = {each["Path"]: each["Size"] for each in json.loads(self._rclone("lsjson", *flags, f":s3:{self.name}"))}
        return {key.removeprefix(prefix): sizes[key] for key in sorted(sizes) if key.startswith(prefix)}

    def read(self, key):
        # `rclone cat` takes a missing key for an empty folder.
        assert "" in self.list(key), f"there is no object {key}"
        return self._rclone("cat", f":s3:{self.name}/{key}")

    def put(self, key, content):
        self._rclone("rcat", f":s3:{self.name}/{key}", stdin=content)

    def copy_to(self, folder, prefix):
        self._rclone("copy", f":s3:{self.name}/{prefix}", folder)

    @contextlib.contextmanager
    def outage(self):
        """Pods' connections are broken, and new ones closed at once."""
        self._relay.refusing = True
        self._relay.cut()
        try:
            yield
        finally:
            self._relay.refusing = False

    @contextlib.contextmanager
    def throttled(self, bytes_a_second=64 << 10):
        """Each connection uploads no faster. Downloads keep their speed."""
        self._relay.upload_rate = bytes_a_second
        try:
            yield
        finally:
            self._relay.upload_rate = None

    def drop_connections(self):
        """With whatever still waits in their buffers."""
        self._relay.cut()

    @property
    def uploaded(self):
        """The bytes that pods have sent so far, with their requests' headers."""
        return self._relay.uploaded

    def wait_uploading(self, amount=256 << 10):
        """Returns once pods have sent that much more."""
        before = self.uploaded
        wait_until(lambda: self.uploaded >= before + amount, "an upload to be under way")

    def describe(self):
        return "\n".join([f"{size:>10} {key}" for key, size in self.list().items()][:OBJECTS_SHOWN])
