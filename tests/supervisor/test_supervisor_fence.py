"""The fence at the checkpoint folder, the lease, and a command that has lost its peer."""

import pytest
from container import exit_report

from harness import holds_for, wait_until

FENCED = {"jobUid": "uid-1", "saveGraceSeconds": 120}
COUNT = ("sh", "-c", "while :; do echo step; sleep 0.05; done")
DEAF = "trap '' TERM; echo ready; {}; while :; do sleep 0.05; done"


def fence_of(pod, count=1, uid="uid-1"):
    return pod.checkpoints / f".trainingjob-fence-{uid}-{count}"


def released_mark_of(pod):
    """All that a supervisor of release b4bb978 reads."""
    return pod.checkpoints / ".trainingjob-fence-uid-1"


def mark(fence, attempt):
    fence.mkdir()
    (fence / str(attempt)).touch()


def wait_more_steps(pod):
    steps = pod.output().count("step")
    wait_until(lambda: pod.output().count("step") > steps + 2, "more steps")


def test_the_mark_of_a_later_attempt_ends_a_command_that_is_cut_off(controller, start):
    controller.refuse_all(503)
    pod = start(*COUNT, settings=FENCED | {"firstAttempt": 2})
    mark(fence_of(pod, uid="another-job"), 9)
    mark(fence_of(pod), 2)
    holds_for(12, pod.is_running, "the command")
    wait_more_steps(pod)

    mark(fence_of(pod, 2), 3)

    assert pod.exit_code() != 0
    assert "attempt 3 has taken over" in pod.errors() and exit_report(pod.termination_log())["toldToStop"]


@pytest.mark.parametrize("returns", ["controller", "folder"])
def test_a_command_stands_still_while_neither_answers(controller, start, tmp_path, returns):
    # Output is passed on in batches, so only a file tells when a step was taken.
    taken = tmp_path / "steps"
    pod = start("sh", "-c", f"while :; do echo step; echo step >> {taken}; sleep 0.05; done", settings=FENCED)
    fence_of(pod).symlink_to(fence_of(pod))  # Opening it gives an error that does not say whether there is a mark.
    controller.await_process(0, "Running")
    controller.refuse_all(503)

    wait_until(pod.is_held_still, "the lease to run out")
    steps = taken.read_text().count("step")
    holds_for(1, lambda: taken.read_text().count("step") <= steps + 1, "the standstill")

    if returns == "controller":
        controller.overrides = {}
    else:
        fence_of(pod).unlink()
    wait_more_steps(pod)
    wait_until(lambda: "trainingjob-supervisor: no longer holding the command still" in pod.errors(), "the second line")
    assert pod.errors().count("trainingjob-supervisor: holding the command still, since") == 1


@pytest.mark.parametrize("writable", [True, False])
def test_the_look_comes_a_lease_after_the_mark(controller, start, writable):
    pod = start(*COUNT, settings=FENCED | {"firstAttempt": 2, "standsBy": True})
    if not writable:
        fence_of(pod).touch()

    controller.direct("Scan", 2, extra={"fence": True})

    def looks():
        return [
            look for report in controller.reports if (look := report["supervisor"].get("scan", {})).get("afterFence")
        ]

    holds_for(10, lambda: not looks(), "the wait")
    assert wait_until(looks, "the look")[0].get("fenceError") == (None if writable else "Not a directory")
    assert not writable or ((fence_of(pod) / "2").exists() and released_mark_of(pod).read_text() == "2\n")


def test_a_command_that_has_lost_its_peer_does_not_get_its_whole_grace(controller, start):
    pod = start("sh", "-c", DEAF.format(":"), settings=FENCED)
    pod.await_output("ready")

    controller.direct("Stop", 0, extra={"peerLost": True})

    controller.await_process(0, "Stopped")
    assert pod.programs() == []


def test_unless_it_is_writing_a_save(controller, start):
    save = "until [ -e go ]; do sleep 0.05; done; "
    save += "while :; do head -c 100000 /dev/zero; sleep 0.1; done >checkpoints/step-5.pt"
    pod = start("sh", "-c", DEAF.format(save), settings=FENCED)
    pod.await_output("ready")
    controller.direct("Stop", 0, extra={"peerLost": True})
    holds_for(2, lambda: (0, "Stopped") not in controller.processes(), "the grace")

    (pod.folder / "go").touch()

    holds_for(12, lambda: (0, "Stopped") not in controller.processes(), "the grace")
