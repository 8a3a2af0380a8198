"""The goodput benchmark's arithmetic, on records whose answers are known."""

from collections import Counter

import pytest

from bench.goodput.account import interruptions, kept_share, lost_in, projected_goodput, steps_redone_after
from bench.goodput.record import Event


def run(name, started, ready, steps, ended, fault=None):
    """Two ranks that take a step each second."""
    events = [Event(ready + n, f"{name}0", 0, "step", str(step)) for n, step in enumerate(steps, 1)]
    for rank in 0, 1:
        moments = {"started": started + rank, "ready": ready + rank / 100, "ended": ended - rank}
        events += [Event(time, f"{name}{rank}", rank, what, "") for what, time in moments.items()]
    return events + ([Event(fault[0], f"{name}1", 1, "fault", fault[1])] if fault else [])


def record(*runs):
    return sorted([Event(0, "", 0, "applied", ""), *sum(runs, [])], key=lambda event: event.time)


def test_a_crash_is_split_into_notice_restart_and_redo():
    events = record(run("a", 1, 10, range(1, 9), 21, (18.5, "crash")), run("b", 22, 30, range(6, 11), 40))
    (found,) = interruptions(events)
    assert (found.struck, found.noticed, found.started, found.ready, found.caught_up) == (18.5, 21, 23, 30.01, 33)
    assert (found.steps_redone, found.overtakes) == (3, False)
    assert kept_share(events) == pytest.approx(10 / 35)
    # Saves every 149.4 s, of which half is redone.
    expected = (1 - (11.51 + 74.7) / 11160) * 149.4 / 150.4
    assert projected_goodput(Counter(crash=2), [found], save=1) == pytest.approx(expected, abs=1e-5)


def test_steps_that_a_drain_waits_for_are_not_lost():
    events = record(run("a", 1, 10, range(1, 9), 21, (15.5, "drain")), run("b", 22, 30, range(9, 11), 40))
    (found,) = interruptions(events)
    assert (found.steps_redone, found.lost) == (0, pytest.approx(30.01 - 18))


@pytest.mark.parametrize(("second_fault", "lost"), [(30.01, 43 - 18.5), (30.02, 43 - 18.5 - 0.01)])
def test_no_second_counts_twice_when_one_fault_overtakes_another(second_fault, lost):
    events = record(
        run("a", 1, 10, range(1, 9), 21, (18.5, "GPU fault")),
        run("b", 22, 30, [], 33, (second_fault, "crash")),
        run("c", 34, 40, range(6, 11), 50),
    )
    first, second = interruptions(events)
    assert (first.steps_redone, second.steps_redone, second.overtakes) == (0, 3, True)
    assert first.lost + second.lost == pytest.approx(lost)
    assert lost_in(Counter({"GPU fault": 3, "crash": 1}), [first, second]) == pytest.approx(lost + 2 * first.lost)
    assert [steps_redone_after(kind, [first, second]) for kind in ("GPU fault", "crash")] == [3, 0]
