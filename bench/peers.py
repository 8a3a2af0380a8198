"""1,000 pods, beside the floor and the Kubernetes Job controller."""

from typing import NamedTuple

from bench.contenders import Contender, Floor, JobController, Ours
from bench.machine import cpu_seconds, peak_memory_mib
from bench.race import Heat, warmed_up
from bench.table import Table

PODS = 1000
SMALL_JOB_TARGET_SECONDS = 0.2


class Measure(NamedTuple):
    title: str
    unit: str
    most: float  # as a multiple of
    rival: str


MEASURES = {
    "start": Measure("Apply to all pods created", "s", 1.2, "floor"),
    "finish": Measure("Chief exits to all others deleted", "s", 0.3, "Job"),
    "restart": Measure("Failure to a whole new group", "s", 1.4, "floor"),
    "fleet": Measure("250 jobs of 4 pods", "s", 1.0, "Job"),
    "writes": Measure("API writes, start and teardown", "", 1.05, "floor"),
    "cpu": Measure("Controller CPU, all but the restart", "s", 0.3, "Job"),
    "memory": Measure("Controller peak memory", "MiB", 0.25, "Job"),
}


def run_once(contender: Contender) -> dict[str, float]:
    figures: dict[str, float] = {}
    with warmed_up(contender) as (api, pid):
        heat = Heat(api, contender, "one")
        cpu_before, writes_before = cpu_seconds(pid) if pid else 0, api.writes()
        figures["start"] = heat.start(PODS)
        api.writes_once_quiet()
        figures["finish"] = heat.finish()
        figures["writes"] = api.writes_once_quiet() - writes_before
        figures["fleet"] = Heat(api, contender, "many").start_fleet(PODS // 4)
        api.writes_once_quiet()
        if pid:
            figures |= {"cpu": cpu_seconds(pid) - cpu_before, "memory": peak_memory_mib(pid)}
        if contender.restarts:
            heat = Heat(api, contender, "again")
            if pid:
                figures["small"] = heat.start_small_beside(PODS)
            else:
                heat.start(PODS)
            api.writes_once_quiet()
            figures["restart"] = heat.restart()
    return figures


def measure(table: Table, runs: int) -> None:
    contenders = [Floor(), JobController(), Ours()]
    # In turns, so that a slow minute of the machine does not fall on one of them alone.
    rounds = [{contender.name: run_once(contender) for contender in contenders} for _ in range(runs)]
    for key, (title, unit, most, rival) in MEASURES.items():
        table.heading(f"{title}, median of {runs}")
        medians = {
            name: table.median(name, [each[name][key] for each in rounds], unit)
            for name, figures in rounds[0].items()
            if key in figures
        }
        table.at_most(f"ours against {rival}", medians["ours"] / medians[rival], "x", most)
    table.heading(f"A 4-pod job applied while the big one starts, median of {runs}")
    seconds = table.median("ours", [each["ours"]["small"] for each in rounds], "s")
    table.at_most("ours", seconds, "s", SMALL_JOB_TARGET_SECONDS)
