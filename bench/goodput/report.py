"""The benchmark's figures, beside their targets."""

import statistics

from bench.goodput.account import (
    Interruption,
    interruptions,
    kept_share,
    lost_in,
    named,
    projected_goodput,
    steps_redone_after,
)
from bench.goodput.record import Event
from bench.goodput.replay import CAP_SECONDS, CRASH, DRAIN, HOST, KINDS, MIX
from bench.goodput.subjects import RANKS, SUBJECTS, Subject
from bench.table import Table, require

TARGET_SHARES_OF_BEST_PEERS_LOSS = {"defaults": 0.5, "spare": 0.2}
TARGET_SHARE_OF_TORCHRUNS_RESTART, TARGET_SECONDS_AFTER_POWER_CUT, TARGET_POINTS_OF_ERROR = 0.5, 40, 2
SAVE_SECONDS = 10, 0.5


def show_kinds(found: list[Interruption]) -> None:
    columns = "count", "stop", "imported", "ready", "redo", "lost"
    print(f"  {'median seconds':<24}" + "".join(f"{column:>9}" for column in columns))
    groups = {kind: [each for each in found if each.kind == kind and not each.overtakes] for kind in KINDS}
    groups["in another's recovery"] = [each for each in found if each.overtakes]
    for kind, group in groups.items():
        rows = [
            (i.noticed - i.worked_until, i.started - i.noticed, i.ready - i.started, i.caught_up - i.ready, i.lost)
            for i in group
        ]
        if rows:
            medians = "".join(f"{statistics.median(column):>9.1f}" for column in zip(*rows, strict=True))
            capped = f"  helped by hand after {CAP_SECONDS} s" if any(each.capped for each in group) else ""
            print(f"  {kind:<24}{len(rows):>9}{medians}{capped}")


def show_subject(table: Table, subject: Subject, events: list[Event], undisturbed: list[Event]) -> None:
    table.heading(subject.title)
    found = interruptions(events)
    show_kinds(found)
    table.show("lost in the mix of twenty", lost_in(MIX, found), "s")
    final = {event.rank: event.value for event in named(events, "weights")}
    right = {event.value for event in named(undisturbed, "weights")}
    table.at_least("ranks that end with undisturbed weights", sum(each in right for each in final.values()), "", RANKS)
    goodput = 100 * kept_share(events) * RANKS / (RANKS + subject.spares)
    for metric in named(events, "metric"):
        error = abs(100 * float(metric.value) - goodput)
        table.at_most("trainingjob_goodput_ratio is off by", error, "pts", TARGET_POINTS_OF_ERROR)
    if any(each.capped for each in found):
        return  # A projection would credit it with the help that it got.
    for save in SAVE_SECONDS:
        table.show(f"projected, but for a spare: {save} s saves", 100 * projected_goodput(MIX, found, save), "%")


def seconds_to_next_step(kind: str, found: list[Interruption]) -> float:
    return statistics.median(each.ready - each.struck for each in found if each.kind == kind and not each.overtakes)


def report(table: Table, runs: dict[str, list[Event]], undisturbed: list[Event]) -> None:
    faults = {tuple(fault.value for fault in named(events, "fault")) for events in runs.values()}
    require(len(faults) == 1, "the subjects have met different interruptions, so run them again alike")
    for name, events in runs.items():
        show_subject(table, SUBJECTS[name], events, undisturbed)
    found = {name: interruptions(events) for name, events in runs.items()}
    best_peers_loss = min(lost_in(MIX, found[name]) for name in found if not SUBJECTS[name].is_ours)
    for name, target in TARGET_SHARES_OF_BEST_PEERS_LOSS.items():
        table.heading(f"Targets for {SUBJECTS[name].title.lower()}")
        ours = found[name]
        table.at_most("interruptions that needed help", sum(each.capped for each in ours), "", 0)
        table.at_most("lost time, against the best peer's", lost_in(MIX, ours) / best_peers_loss, "x", target)
        share = seconds_to_next_step(CRASH, ours) / seconds_to_next_step(CRASH, found["torchrun"])
        table.at_most("a crash to the next step, against torchrun", share, "x", TARGET_SHARE_OF_TORCHRUNS_RESTART)
        table.at_most(
            "a power cut to the next step", seconds_to_next_step(HOST, ours), "s", TARGET_SECONDS_AFTER_POWER_CUT
        )
        table.at_most("steps redone after a drain", steps_redone_after(DRAIN, ours), "", 0)
