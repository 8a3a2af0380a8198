"""A real Prometheus server inside a cluster's network."""

import json
import subprocess
from urllib.parse import urlencode

from . import network
from .operator import METRICS_PORT


class Prometheus:
    """Scrapes every controller pod for the length of a `with` block."""

    def __init__(self, operator, folder, more_scrapes=()):
        self.more_scrapes = more_scrapes
        self.cluster, self.folder = operator.cluster, folder
        self.targets = [f"{pod.ip}:{METRICS_PORT}" for pod in operator.pods()]
        self.address = f"127.0.0.1:{network.beside(self.cluster.pid, network.free_port)}"

    def __enter__(self):
        scrape = {"job_name": "operator", "static_configs": [{"targets": self.targets}]}
        config = self.folder / "prometheus.json"
        config.write_text(
            json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape, *self.more_scrapes]})
        )
        flags = [f"--config.file={config}", f"--storage.tsdb.path={self.folder}/data"]
        in_cluster = ["nsenter", "--target", str(self.cluster.pid), "--net"]
        self.process = subprocess.Popen([*in_cluster, "prometheus", *flags, f"--web.listen-address={self.address}"])
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def query(self, expression):
        """Returns the values of an instant query: none while the server is starting."""
        assert self.process.poll() is None, "Prometheus has exited"
        try:
            response = self.cluster.http(f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}")
        except ConnectionRefusedError:
            return []
        if response.status == 503:
            return []
        assert response.status == 200, response.text
        return [float(series["value"][1]) for series in json.loads(response.text)["data"]["result"]]
