"""Where a run's time went, by the script's record. Pure."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bench.goodput.record import Event

SECONDS_BETWEEN_INTERRUPTIONS = 3.1 * 3600


@dataclass(frozen=True)
class Interruption:
    """Moments, in order. One that is overtaken by the next ends there."""

    kind: str
    struck: float
    noticed: float  # the group's last process has ended
    started: float  # every process of the next group has done its imports
    ready: float  # to take a step
    caught_up: float
    steps_redone: int
    capped: bool
    worked_until: float  # steps go on after a drain has begun
    overtakes: bool  # it came in another's recovery, before any step

    @property
    def lost(self) -> float:
        return self.caught_up - self.worked_until


def named(events: list[Event], name: str) -> list[Event]:
    return [event for event in events if event.name == name]


def interruptions(events: list[Event]) -> list[Interruption]:
    faults, steps, readies = named(events, "fault"), named(events, "step"), named(events, "ready")
    starts, ends = ({event.process: event.time for event in named(events, name)} for name in ("started", "ended"))
    ranks = {event.rank for event in readies}
    found: list[Interruption] = []
    for fault, following in zip(faults, [each.time for each in faults[1:]] + [math.inf], strict=True):
        # A rank may be ready a moment before its peers are, and fail at once.
        met = max((each for each in readies if each.rank == fault.rank and each.time <= fault.time), key=time_of)
        group = [min((r for r in readies if r.rank == rank), key=lambda r: abs(r.time - met.time)) for rank in ranks]
        noticed = max(ends[each.process] for each in group)
        successors = [next(r for r in readies if r.rank == rank and r.time > noticed) for rank in ranks]
        ready = min(max(map(time_of, successors)), following)
        done = [step for step in steps if step.time <= noticed]
        highest = max(int(step.value) for step in done)
        redone = [step for step in steps if ready < step.time < following and int(step.value) <= highest]
        found.append(
            Interruption(
                kind=fault.value,
                struck=fault.time,
                noticed=noticed,
                started=max(starts[each.process] for each in successors),
                ready=ready,
                caught_up=redone[-1].time if redone else ready,
                steps_redone=len(redone),
                capped=any(fault.time < cap.time < ready for cap in named(events, "capped")),
                worked_until=max(fault.time, done[-1].time),
                overtakes=bool(found) and done[-1].time <= found[-1].noticed,
            )
        )
    return found


def time_of(event: Event) -> float:
    return event.time


def steps_redone_after(kind: str, found: list[Interruption]) -> int:
    """Those of a fault that overtook it count too, since it had done no step that it could lose."""
    redone, first_kind = 0, ""
    for each in found:
        first_kind = first_kind if each.overtakes else each.kind
        redone += each.steps_redone if first_kind == kind else 0
    return redone


def kept_share(events: list[Event]) -> float:
    """Of the time from the apply to the last step. A step that was done twice counts once."""
    seconds, previous = {}, 0.0
    for event in events:
        if event.name == "step":
            seconds[event.value] = event.time - previous
        if event.rank == 0 and event.name in ("step", "ready"):
            previous = event.time
    return sum(seconds.values()) / (previous - named(events, "applied")[0].time)


def lost_in(
    mix: Counter[str], found: list[Interruption], lost: Callable[[Interruption], float] = lambda each: each.lost
) -> float:
    """If each kind came as often as the mix says. That is the plain sum for a run that has met the whole mix."""
    return sum(count * statistics.mean(lost(i) for i in found if i.kind == kind) for kind, count in mix.items())


def projected_goodput(mix: Counter[str], found: list[Interruption], save: float) -> float:
    """With the measured restarts, and saves of that many seconds at Young and Daly's interval."""
    interval = math.sqrt(2 * save * SECONDS_BETWEEN_INTERRUPTIONS)
    lost = lost_in(mix, found, lambda i: i.ready - i.worked_until + (0 if i.kind == "drain" else interval / 2))
    return (1 - lost / mix.total() / SECONDS_BETWEEN_INTERRUPTIONS) * interval / (interval + save)
