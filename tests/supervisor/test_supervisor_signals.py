"""Signals to the first process of a container, and what an exit 0 means after one."""

import os
import signal
import time

import pytest
from container import exit_report

from harness import wait_until

STOP_SIGNALS = [signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM]
EXITS_0_ON_ANY = "trap 'exit 0' INT QUIT HUP TERM"


def interruption(message):
    words = exit_report(message)
    return words["toldToStop"], words.get("interruptedBy")


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_exit_0_after_a_signal_from_inside_is_no_success(start, number):
    pod = start(settings=None)
    pod.do(EXITS_0_ON_ANY)
    pod.signal_from_inside(number)
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (True, number.name))


@pytest.mark.parametrize("number", STOP_SIGNALS[:-1])
def test_a_directed_supervisor_reports_such_an_exit_and_forgets_it_in_the_next_attempt(controller, start, number):
    pod = start()
    pod.do(EXITS_0_ON_ANY)
    pod.signal_from_inside(number)
    ended = controller.await_process(0, "Ended")
    assert (ended["exitCode"], interruption(ended["terminationMessage"])) == (0, (True, number.name))
    controller.restart(1)
    pod.send("exit 0")
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (False, None))


@pytest.mark.parametrize(("sender", "named"), [("outside", None), ("inside", "SIGTERM")])
def test_sigterm_ends_a_directed_supervisor_with_its_command(start, sender, named):
    pod = start()
    pod.do(EXITS_0_ON_ANY)
    getattr(pod, f"signal_from_{sender}")(signal.SIGTERM)
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (True, named))


def test_an_images_own_stop_signal_is_no_success_either(start):
    pod = start(settings=None)
    pod.do(EXITS_0_ON_ANY)
    pod.signal_from_outside(signal.SIGINT)
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (True, "SIGINT"))


def test_a_script_that_trains_on_after_sighup_can_succeed(start):
    pod = start(settings=None)
    pod.do("trap 'echo reloaded' HUP")
    pod.signal_from_inside(signal.SIGHUP)
    pod.await_output("reloaded")
    heard_at = time.monotonic()
    wait_until(lambda: time.monotonic() > heard_at + 10.5, "the ten seconds in which an exit is the signal's doing")
    pod.send("exit 0")
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (False, None))


def test_a_failure_of_the_observer_cannot_turn_an_interruption_into_success(start):
    pod = start(settings=None)
    pod.do(EXITS_0_ON_ANY)
    os.kill(pod.observer(), signal.SIGSTOP)
    pod.signal_from_outside()
    assert (pod.exit_code(), interruption(pod.termination_log())) == (0, (True, None))


@pytest.mark.parametrize("by", ["the kubelet", "a directive"])
def test_a_command_that_a_trap_starts_does_not_get_the_same_sigterm(controller, start, by):
    pod = start(settings=None if by == "the kubelet" else {})
    # /proc is read about 1,000 entries at a time, so a list made after the signal would hold the trap's command.
    pod.do("for i in $(seq 1100); do sleep 1000 & done")
    pod.do("trap 'sleep 2 || echo killed; echo saved; exit 0' TERM")
    if by == "the kubelet":
        pod.signal_from_outside()
    else:
        controller.direct("Stop", 0)
    pod.await_output("saved")
    assert "killed" not in pod.output()
