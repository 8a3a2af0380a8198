"""The supervisor under runc, on cgroup v2 and with Yama."""

from pathlib import Path

import pytest
from container import exit_report
from test_supervisor_stacks import stacks_of

TRAINER = """
    import os, signal, sys
    print("step 1/9 loss 0.5", flush=True)
    sys.stdin.readline()
    {end}
"""
GROW = "held = [b'x' * (1 << 20) for _ in range(1024)]"


def train_and_end(python_in_runc, controller, end, *options):
    pod = python_in_runc(TRAINER.format(end=end), *options)
    pod.await_output("step 1")
    controller.await_process(0, "Running")
    pod.send("go")
    return pod


def memory_events(pod):
    lines = Path("/sys/fs/cgroup", pod.folder.name, "memory.events").read_text().splitlines()
    return {name: int(count) for name, count in map(str.split, lines)}


def test_an_oom_kill_of_the_group_leaves_137_and_no_report(python_in_runc, controller):
    """That is what the controller goes by if the runtime loses the reason."""
    pod = train_and_end(python_in_runc, controller, GROW)

    assert (pod.exit_code(90), pod.termination_log()) == (137, "")
    assert (0, "Ended") not in controller.processes()
    assert memory_events(pod)["oom_group_kill"] == 1


@pytest.mark.parametrize("options", [[], ["--whole-cgroup-tree"]], ids=["own cgroup", "whole tree"])
def test_a_supervisor_that_outlives_an_oom_kill_names_it(python_in_runc, controller, options):
    pod = train_and_end(python_in_runc, controller, GROW, "--single-process-oom-kill", *options)

    ended = controller.await_process(0, "Ended")

    assert (ended["exitCode"], exit_report(ended["terminationMessage"])["run"]["oomKilled"]) == (137, True)
    assert pod.is_running() and memory_events(pod)["oom_group_kill"] == 0


def test_a_plain_kill_is_not_called_an_oom_kill(python_in_runc, controller):
    pod = train_and_end(python_in_runc, controller, "os.kill(os.getpid(), signal.SIGKILL)")

    ended = controller.await_process(0, "Ended")
    controller.direct("Exit")

    assert (ended["exitCode"], pod.exit_code()) == (137, 137)
    for message in ended["terminationMessage"], pod.termination_log():
        assert not exit_report(message)["run"]["oomKilled"]


@pytest.mark.parametrize("call", ["threading.Event().wait()", "ctypes.PyDLL(None).pause()"], ids=["waits", "holds GIL"])
def test_stacks_are_taken_where_tracing_is_forbidden(python_in_runc, controller, call):
    pod = python_in_runc(f"""
        import ctypes, os, threading
        def hang():
            print("hanging", flush=True); {call}
        os.system(f"cat /proc/self/status /proc/{{os.getpid()}}/mem 2>&1")
        hang()
    """)
    pod.await_output("hanging")
    assert "Uid:\t1000\t" in pod.output() and "CapPrm:\t0000000000000000" in pod.output()
    # Only Yama refuses this to a process of the same user.
    assert "mem: Permission denied" in pod.output()

    assert [stack["place"] for stack in stacks_of(controller)] == ["hang (train.py:3)"]
