"""Runs the subjects one after another, each on a cluster of its own, and keeps their records in a folder."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

from bench.cluster import Cluster, private_cluster
from bench.goodput.account import named
from bench.goodput.cloud import Cloud
from bench.goodput.picture import timelines
from bench.goodput.record import Event, Record, read_events
from bench.goodput.replay import Replay
from bench.goodput.report import report
from bench.goodput.subjects import (
    COLLECTIVE_SECONDS,
    ENVIRONMENT,
    LIBRARY_SETTINGS,
    RANKS,
    SAVE_EVERY,
    SCRIPTS,
    SUBJECTS,
)
from bench.machine import ROOT, free_port
from bench.table import Table, require

# One for a spare or a new pod, and one for a fault that comes in its recovery.
IDLE_NODES = 2


def goodput_metric(cluster: Cluster) -> str:
    cluster.kubectl("wait", "tj/train", "--for=condition=Succeeded", "--timeout=120s")
    pods = cluster.kubectl("get", "pods", "-n", "trainingjob-system", "-o", "jsonpath={.items[*].metadata.name}")
    routes = (f"/api/v1/namespaces/trainingjob-system/pods/{pod}:8080/proxy/metrics" for pod in pods.split())
    metrics = "".join(cluster.kubectl("get", "--raw", route) for route in routes)
    return str(re.findall(r"^trainingjob_goodput_ratio{.*} (\S+)", metrics, re.M)[0])


def disturb(run: Replay, incidents: list[list[str]], pod_start: int) -> None:
    chance = random.Random(1)
    run.start(pod_start)
    for kinds in incidents:
        run.await_calm()
        for node in run.go_through(kinds, chance.sample(range(RANKS), len(kinds))):
            run.cloud.replace(node)
    run.finish()


def replay(cluster: Cluster, subject: str, folder: Path, incidents: list[list[str]], pod_start: int) -> None:
    if SUBJECTS[subject].is_ours:
        cluster.script("deploy")
    with Cloud(cluster, folder) as cloud:
        for _ in range(RANKS + IDLE_NODES):
            cloud.add()
        run = Replay(cluster, cloud, SUBJECTS[subject], folder)
        try:
            disturb(run, incidents, pod_start)
        finally:
            kinds = "tj,events" if run.subject.is_ours else "events"
            (folder / "objects.yaml").write_text(cluster.kubectl("get", kinds, "-A", "-o", "yaml"))
        if run.subject.is_ours:
            run.record.add("metric", value=goodput_metric(cluster))


def undisturbed(folder: Path, last_step: int) -> list[Event]:
    """The same training on this machine, with no pause and no save."""
    shutil.rmtree(folder, ignore_errors=True)
    record = Record(folder / "record")
    settings = {"RECORD": record.folder, "SAVES": folder, "SAVE_EVERY": SAVE_EVERY, "SAVE_STRATEGY": "no", "NODE": "-"}
    settings |= {"STEP_SECONDS": 0, "COLLECTIVE_SECONDS": COLLECTIVE_SECONDS, "OMP_NUM_THREADS": 1, **LIBRARY_SETTINGS}
    settings |= {"TORCHINDUCTOR_CACHE_DIR": ENVIRONMENT / "compiled-here"}
    command = [ENVIRONMENT / "bin/torchrun", f"--nproc-per-node={RANKS}", f"--master-port={free_port()}"]
    variables = os.environ | {name: str(value) for name, value in settings.items()}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*map(str, command), SCRIPTS / "train.py"], env=variables, stdout=log, stderr=log),
    ):
        reached = record.wait(lambda event: (event.name, event.value) == ("step", str(last_step)), 1800)
        (record.folder / "finish").touch()
    require(reached, f"the undisturbed run did not come to step {last_step}; see {folder / 'log'}")
    return read_events((record.folder / "events").read_text())


def measure(table: Table, results: Path, subjects: list[str], incidents: list[list[str]], pod_start: int) -> None:
    subprocess.run([ROOT / "scripts/install", "ray"], check=True)
    for subject in subjects:
        shutil.rmtree(results / subject, ignore_errors=True)
        with private_cluster() as cluster:
            replay(cluster, subject, results / subject, incidents, pod_start)
    files = {subject: results / subject / "record/events" for subject in SUBJECTS}
    runs = {subject: read_events(file.read_text()) for subject, file in files.items() if file.exists()}
    missing = [subject for subject in SUBJECTS if not named(runs.get(subject, []), "finished")]
    require(not missing, f"the report needs a run of {' and '.join(missing)} too")
    last_step = max(int(named(events, "step")[-1].value) for events in runs.values())
    report(table, runs, undisturbed(results / "undisturbed", last_step))
    (results / "timelines.svg").write_text(timelines({SUBJECTS[name].title: run for name, run in runs.items()}))
    print(f"\nThe records and timelines.svg are in {results}.")
