"""Who gets the signal of a planned save, and when."""

import signal
import textwrap

import pytest

from harness import holds_for, wait_until

PLANNED = {"saveSignal": "SIGTERM", "saveGraceSeconds": 60}
SAVE_AND_EXIT = """
    import os, signal, sys, time
    def save(*_):
        os.write(1, b"saved\\n")
        os._exit(0)
    signal.signal(getattr(signal, sys.argv[1]), save)
"""


@pytest.fixture
def run(start, controller, tmp_path):
    def start_script(more="", shell="exec {}", name="SIGTERM"):
        source = textwrap.dedent(SAVE_AND_EXIT) + more + '\nprint("ready", flush=True); time.sleep(999)'
        (tmp_path / "train.py").write_text(source)
        command = shell.format(f"/usr/bin/python3 train.py {name}")
        pod = start("sh", "-c", command, settings=PLANNED | {"saveSignal": name})
        controller.direct("Run", 0)
        pod.await_output("ready")
        wait_until(lambda: any(body.get("order") == "Run" for _, body in controller.polls), "the directive to arrive")
        return pod

    return start_script


def reach(controller, order, step):
    controller.direct(order, 0)
    wait_until(lambda: any(each["supervisor"].get("saveStep") == step for each in controller.reports), step, poll=0.01)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1"])
def test_the_rest_of_a_shell_command_does_not_run(run, controller, name):
    pod = run(shell="{} && echo published", name=name)

    reach(controller, "Save", "Ended")
    controller.direct("Stop", 0)
    controller.await_process(0, "Stopped")

    assert pod.output() == "ready\nsaved\n"


def test_forked_ranks_are_signalled_too(run, controller):
    pod = run("if os.fork() == 0: time.sleep(999)")

    reach(controller, "Save", "Ended")

    wait_until(lambda: pod.output().count("saved") == 2, "both to save")


def test_the_kubelets_sigterm_waits_for_the_group(run, controller):
    pod = run()

    pod.signal_from_outside(signal.SIGTERM)
    reach(controller, "Prepare", "Ready")
    holds_for(4, lambda: "saved" not in pod.output(), "the wait")
    controller.direct("Save", 0)

    assert (pod.exit_code(), pod.output()) == (0, "ready\nsaved\n")


def test_but_only_for_a_moment_if_no_save_is_planned(run):
    pod = run()

    pod.signal_from_outside(signal.SIGTERM)

    assert (pod.exit_code(), pod.output()) == (0, "ready\nsaved\n")
