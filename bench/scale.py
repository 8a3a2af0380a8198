"""10,000 pods against 1,000."""

from bench.contenders import Ours
from bench.machine import peak_memory_mib
from bench.race import Heat, warmed_up
from bench.reports import FIRST_REPORTS_PER_SECOND, report_heads, send_reports
from bench.table import Table

FEW, MANY = 1000, 10_000
SLOWDOWN_TARGET = 1.3
MEMORY_TARGET_MIB = 100


def run_once(as_one_job: bool, pods: int, weigh: bool = False) -> dict[str, float]:
    """Returns milliseconds for each pod. If asked, it also lets every pod run and report, and gives the peak memory."""
    with warmed_up(Ours()) as (api, pid):
        heat = Heat(api, Ours(), "scale")
        figures = {"start": 1000 / pods * (heat.start(pods) if as_one_job else heat.start_fleet(pods // 4))}
        if as_one_job or weigh:
            api.writes_once_quiet()
        if weigh:
            send_reports(report_heads(api, heat.run_all()), FIRST_REPORTS_PER_SECOND, pods, 1)
            api.writes_once_quiet()
        if as_one_job:
            figures["teardown"] = 1000 / pods * heat.finish()
        if weigh and pid:
            figures["memory"] = peak_memory_mib(pid)
        return figures


def measure(table: Table, runs: int) -> None:
    for title, as_one_job in (("One job", True), ("Jobs of 4 pods", False)):
        rounds = [(run_once(as_one_job, FEW), run_once(as_one_job, MANY, weigh=run == 0)) for run in range(runs)]
        table.heading(f"{title}, median of {runs}")
        for what in rounds[0][0]:
            few = table.median(f"{what}, for each of {FEW:,} pods", [each[what] for each, _ in rounds], "ms")
            many = table.median(f"{what}, for each of {MANY:,} pods", [each[what] for _, each in rounds], "ms")
            table.at_most("the one against the other", many / few, "x", SLOWDOWN_TARGET)
        table.at_most(f"peak memory, once {MANY:,} have reported", rounds[0][1]["memory"], "MiB", MEMORY_TARGET_MIB)
