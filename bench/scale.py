"""10,000 pods against 1,000."""

from collections.abc import Callable

from bench.contenders import Ours
from bench.machine import peak_memory_mib
from bench.race import Heat, warmed_up
from bench.table import Table

SLOWDOWN_TARGET = 1.3
MEMORY_TARGET_MIB = 100

Scenario = Callable[[Heat, int], dict[str, float]]


def one_job(heat: Heat, pods: int) -> dict[str, float]:
    seconds = heat.start(pods)
    heat.api.writes_once_quiet()
    return {"start": seconds, "teardown": heat.finish()}


def many_jobs(heat: Heat, pods: int) -> dict[str, float]:
    return {"start": heat.start_fleet(pods // 4)}


def run_once(scenario: Scenario, pods: int) -> tuple[dict[str, float], float]:
    """Returns milliseconds for each pod, and the peak memory."""
    with warmed_up(Ours()) as (api, pid):
        times = scenario(Heat(api, Ours(), "scale"), pods)
        api.writes_once_quiet()
        assert pid
        return {what: 1000 * seconds / pods for what, seconds in times.items()}, peak_memory_mib(pid)


def measure(table: Table, runs: int) -> None:
    for title, scenario in (("One job", one_job), ("Jobs of 4 pods", many_jobs)):
        rounds = [(run_once(scenario, 1000), run_once(scenario, 10_000)) for _ in range(runs)]
        table.heading(f"{title}, median of {runs}")
        for what in rounds[0][0][0]:
            few = table.median(f"{what}, for each of 1,000 pods", [each[0][what] for each, _ in rounds], "ms")
            many = table.median(f"{what}, for each of 10,000 pods", [each[0][what] for _, each in rounds], "ms")
            table.at_most("the one against the other", many / few, "x", SLOWDOWN_TARGET)
        table.at_most("peak memory at 10,000, highest", max(each[1] for _, each in rounds), "MiB", MEMORY_TARGET_MIB)
