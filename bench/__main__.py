"""Measures the programs in build/, and prints each figure beside its target. Run it as root on a quiet machine.

With no subject, it measures the controller: peers, scale and serving. Exits 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from bench import (
    gpu,
    hangs,
    launches,
    lost_nodes,
    mirror,
    peers,
    plugin,
    restart_pods,
    restart_simulated,
    saves,
    scale,
    serving,
    supervisor_pods,
    supervisor_process,
)
from bench.goodput import run as goodput
from bench.goodput.replay import INCIDENTS, SHORT_FORM
from bench.goodput.subjects import SUBJECTS
from bench.machine import ROOT
from bench.table import Table

CONTROLLER_SUBJECTS = {
    "peers": (peers.measure, "1,000 pods, beside a bare client and the Job controller"),
    "scale": (scale.measure, "10,000 pods, as one job and as 2,500"),
    "serving": (serving.measure, "an idle fleet, 2,000 reports a second, and a change of leader"),
}
RESTART_PARTS = ("pods", "simulated", "waiting")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=3, help="of the controller's subjects, spares and the mirror (default: %(default)s)"
    )
    subjects = parser.add_subparsers(dest="subject", metavar="SUBJECT")
    for name, (_, description) in CONTROLLER_SUBJECTS.items():
        subjects.add_parser(name, help=description)
    supervisor = subjects.add_parser("supervisor", help="its cost, and how fast pods stop and restart under it")
    supervisor.add_argument("--no-cluster", action="store_true", help="skip what needs root and build/image.tar")
    supervisor.add_argument("--restarts", type=int, default=5, help="how many to time (default: %(default)s)")
    restart = subjects.add_parser("restart", help="restarts in place, and 10,000 supervisors that wait for a directive")
    restart.add_argument("--only", choices=RESTART_PARTS, help="one part; pods needs build/image.tar")
    restart.add_argument("--restarts", type=int, default=10, help="how many to time (default: %(default)s)")
    subjects.add_parser("plugin", help="its commands on 1 and 1,000 jobs, and on 1 and 1,000 pods")
    subjects.add_parser("saves", help="the checkpoint folder on slow storage, and the kept copy; needs build/image.tar")
    subjects.add_parser("mirror", help="a save to a store, beside a local one and rclone; needs build/image.tar")
    subjects.add_parser("nodes", help="a lost node, and a spare that takes over; needs build/image.tar")
    subjects.add_parser("hangs", help="a hung rank, a slow one, and the cost of watching; needs build/image.tar")
    subjects.add_parser("gpu", help="what watching costs real training; needs a GPU, and PyTorch in `python`")
    subjects.add_parser("launches", help="a folder's command, a replacement, Ray and MPI; needs build/image.tar")
    replay = subjects.add_parser(
        "goodput", help="twenty interruptions of Transformers, beside three peers; needs build/image.tar"
    )
    replay.add_argument("--pod-start", type=int, default=30, help="seconds added to each (default: %(default)s)")
    replay.add_argument("--short", action="store_true", help="one interruption of each kind")
    replay.add_argument(
        "--only", nargs="*", choices=SUBJECTS, default=list(SUBJECTS), help="take the rest from their last runs"
    )
    options = parser.parse_args()
    if getattr(options, "restarts", 1) < 1:
        parser.error("--restarts must be at least 1")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def main() -> None:
    options, table = parse_options(), Table()
    for name, (measure, _) in CONTROLLER_SUBJECTS.items():
        if options.subject in (name, None):
            measure(table, options.runs)
    if options.subject == "supervisor":
        with tempfile.TemporaryDirectory() as folder:
            supervisor_process.measure(table, Path(folder))
            if not options.no_cluster:
                supervisor_pods.measure(table, Path(folder), options.restarts)
    if options.subject == "restart":
        if options.only in ("pods", None):
            restart_pods.measure(table, options.restarts)
        if options.only in ("simulated", None):
            restart_simulated.measure_restarts(table, options.restarts)
        if options.only in ("waiting", None):
            restart_simulated.measure_waiting(table)
    if options.subject == "saves":
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
            saves.measure(table, Path(folder))
    if options.subject == "mirror":
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
            mirror.measure(table, Path(folder), options.runs)
    if options.subject == "plugin":
        plugin.measure(table, options.runs)
    if options.subject == "nodes":
        lost_nodes.measure(table, options.runs)
    if options.subject == "launches":
        launches.measure(table, options.runs)
    if options.subject == "hangs":
        hangs.measure(table)
    if options.subject == "gpu":
        with tempfile.TemporaryDirectory() as folder:
            gpu.measure(table, Path(folder))
    if options.subject == "goodput":
        results = ROOT / f"build/goodput-{options.pod_start}{'-short' * options.short}"
        goodput.measure(table, results, options.only, SHORT_FORM if options.short else INCIDENTS, options.pod_start)
    sys.exit(table.missed)


main()
