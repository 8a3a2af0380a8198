"""Submits a TrainingJob with the official Kubernetes client, and waits for its end.

python submit.py NAMESPACE job.yaml
"""

import sys
import time
from typing import Any

import yaml
from kubernetes import client, config

POLL_SECONDS = 2


def train(namespace: str, manifest: dict[str, Any]) -> dict[str, Any]:
    """Returns the status of the job once it has succeeded, and raises RuntimeError if it fails."""
    api = client.CustomObjectsApi()
    jobs = ("trainingjob.dev", "v1", namespace, "trainingjobs")
    name = api.create_namespaced_custom_object(*jobs, manifest)["metadata"]["name"]
    while True:
        status: dict[str, Any] = api.get_namespaced_custom_object(*jobs, name).get("status", {})
        if status.get("phase") == "Succeeded":
            return status
        if status.get("phase") == "Failed":
            raise RuntimeError(next(each["message"] for each in status["conditions"] if each["type"] == "Failed"))
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    config.load_config()
    with open(sys.argv[2]) as file:
        print(train(sys.argv[1], yaml.safe_load(file)).get("checkpoint", {}).get("path", "no checkpoint"))
