"""A job that a release has run, as `scripts/upgrade-test --record` wrote it down."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from .job import Job
from .waiting import wait_until

FOLDER = Path(__file__).parent.parent / "released"
NAMESPACE = "recorded-namespace"
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
ETCD_FOLDERS = {"TrainingJob": "trainingjob.dev/trainingjobs", "Service": "services/specs", "Pod": "pods"}


class Recording:
    """Plants the job and all it owns in a namespace, as if they had been recorded `age` seconds ago."""

    def __init__(self, namespace, release, name, age=0):
        text = (FOLDER / release / f"{name}.yaml").read_text().replace(NAMESPACE, namespace.name)
        now = datetime.now(UTC).replace(microsecond=0)
        shift = now - datetime.fromisoformat(yaml.safe_load(text)["time"]) - timedelta(seconds=age)
        record = yaml.safe_load(TIME.sub(lambda time: (datetime.fromisoformat(time[0]) + shift).isoformat(), text))

        self.job = Job(namespace, name)
        self.status = record["objects"][0]["status"]
        # What its supervisors went on to send, and their pods' statuses after the chief had then crashed.
        self.reports, self.ends = record.get("reports"), record.get("ends")
        for manifest in record["objects"]:
            key = f"{ETCD_FOLDERS[manifest['kind']]}/{namespace.name}/{manifest['metadata']['name']}"
            namespace.cluster.plant(key, manifest)
        wait_until(self.job.get, "the planted job")
