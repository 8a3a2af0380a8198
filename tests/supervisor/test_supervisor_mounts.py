"""A checkpoint folder and kept logs on a bucket behind a mount."""

import contextlib
import io
import itertools
import json
import os
import signal
import zipfile

import pytest
from container import OBEDIENT_SHELL, PROGRAM, Container
from fake_controller import FakeController

from harness import holds_for, scripts, wait_until
from harness.mounts import RcloneBucket, StrictBucket

JOB = {"jobUid": "uid-1", "saveGraceSeconds": 120}
COUNT = ("sh", "-c", "while :; do echo step; sleep 0.05; done")


@pytest.fixture(params=[StrictBucket, RcloneBucket])
def bucket(request, private_network, tmp_path):
    with request.param(tmp_path / "storage") as mounted:
        yield mounted


def lone_worker(controller, folder, *options, command=OBEDIENT_SHELL, **more):
    """A pod in a folder of its own, for a `with`."""
    settings = {"replica": "worker-0", "replicas": {"worker": 1}, "service": "job", "graceSeconds": 600}
    settings |= JOB | {"jobUrl": controller.url, "checkpointDir": str(folder / "checkpoints")} | more
    return contextlib.closing(Container(folder, ["--directed=" + json.dumps(settings), *options], command))


def archive(weights):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as save:
        save.writestr(zipfile.ZipInfo("data.pkl"), weights)
    return buffer.getvalue()


def train_until(pod, steps, probe, what):
    wait_until(lambda: pod.do(f"echo step={next(steps)} loss=1") or probe(), what, timeout=30)


def await_scan(controller, attempt, after_fence=False):
    def is_it(scan):
        return scan.get("attempt", 0) == attempt and scan.get("afterFence", False) == after_fence

    def scans():
        return [report["supervisor"]["scan"] for report in controller.reports if "scan" in report["supervisor"]]

    return wait_until(lambda: next(filter(is_it, scans()), None), f"the scan for attempt {attempt}")


def kept_lines(folder):
    read = scripts.execute(PROGRAM, "read-logs", folder, "-", "-", "-", "-", check=False)
    return [line.split(" ", 3)[3] for line in read.stdout.splitlines()]


@pytest.mark.parametrize("name", ["step-{}.pt", "run/step-{}/model.pt", "last.pt"])
def test_each_save_is_reported_and_found_and_left_as_it_is(bucket, controller, start, tmp_path, name):
    folder = bucket.mount(tmp_path / "checkpoints")
    pod = start(settings=JOB)
    steps = itertools.count(1)
    for count in 1, 2, 3:
        train_until(pod, steps, lambda count=count: pod.output().count("step=") >= 8 * count, "some steps")
        step = next(steps)
        save, weights = folder / name.format(step), archive(f"the weights of step {step}")
        save.parent.mkdir(parents=True, exist_ok=True)
        save.write_bytes(weights)
        train_until(pod, steps, lambda count=count: len(controller.checkpoints()) == count, f"save {count}")
    wait_until(lambda: list(bucket.objects.glob(".trainingjob-saves/copy-*/record.json")), "a kept copy")
    path = controller.checkpoints()[-1]["path"]
    assert save.is_relative_to(path)

    controller.direct("Stop", 0)
    controller.await_process(0, "Stopped")
    controller.direct("Scan", 1)
    newest = await_scan(controller, 1)["saves"][0]
    assert (newest["path"], newest["integrity"]) == (path, "Whole")
    assert (bucket.objects / name.format(step)).read_bytes() == weights
    if isinstance(bucket, StrictBucket):
        # The kept copy tries a link and a date, and does without them.
        assert all(line.startswith(("refused-link", "refused-date")) for line in bucket.refusals())


def test_two_fences_in_a_row_each_end_the_older_command(bucket, controller, start, tmp_path):
    """Each pod has a mount of its own, which has listed the folder before the fence is there."""
    bucket.mount(tmp_path / "checkpoints")
    start(*COUNT, settings=JOB | {"firstAttempt": 2, "standsBy": True})
    for old, new in [(1, 2), (2, 5)]:
        node = tmp_path / f"node-{old}"
        folder = bucket.mount(node / "checkpoints")
        with FakeController() as cut_off:
            cut_off.refuse_all(503)
            with lone_worker(cut_off, node, command=COUNT, firstAttempt=old) as pod:
                holds_for(12, lambda pod=pod: pod.is_running() and not pod.is_held_still(), "the command")
                if old == 1:
                    wait_until(lambda folder=folder: not os.listdir(folder), "the folder to be empty")
                    assert not list(bucket.objects.iterdir())

                controller.direct("Scan", new, extra={"fence": True})

                wait_until(lambda new=new: list(bucket.objects.glob(f".trainingjob-fence-*/{new}")), poll=0.02)
                assert pod.exit_code(timeout=5) != 0
                assert f"attempt {new} has taken over" in pod.errors()
        assert "fenceError" not in await_scan(controller, new, after_fence=True)


def test_a_rank_waits_for_a_save_that_its_mount_does_not_show_yet(private_network, controller, tmp_path):
    with RcloneBucket(tmp_path / "storage") as bucket:
        chiefs = bucket.mount(tmp_path / "chief")
        own = bucket.mount(tmp_path / "checkpoints")
        assert not os.listdir(own)
        (chiefs / "step-5.pt").write_bytes(archive("weights"))
        wait_until((bucket.objects / "step-5.pt").exists)
        command = ("sh", "-c", 'test -s "$TRAINING_RESUME_FROM" && echo loaded; sleep 600')
        rank = {"replica": "worker-1", "replicas": {"worker": 2}, "firstAttempt": 2, "standsBy": True}
        with lone_worker(controller, tmp_path, command=command, **rank) as pod:
            controller.direct("Run", 2, resumeFrom=str(own / "step-5.pt"))
            wait_until(lambda: "step-5.pt to show" in pod.errors(), "the wait")

            bucket.forget_listings()

            pod.await_output("loaded")


def test_a_cached_listing_does_not_renew_the_lease(controller, start, tmp_path):
    with RcloneBucket(tmp_path / "storage") as bucket:
        bucket.mount(tmp_path / "checkpoints")
        pod = start(*COUNT, settings=JOB)
        controller.await_process(0, "Running")
        assert not os.listdir(pod.checkpoints)
        controller.refuse_all(503)
        with bucket.outage():
            wait_until(pod.is_held_still, "the lease to run out", timeout=30)
        wait_until(lambda: not pod.is_held_still(), "the command to go on")


def test_kept_logs_hold_every_line_in_few_objects(bucket, controller, tmp_path):
    logs = bucket.mount(tmp_path / "logs") / "job"
    with lone_worker(controller, tmp_path, f"--keep-logs={logs}") as pod:
        pod.do("for line in $(seq 100); do echo $line; sleep 0.1; done")
        wait_until(lambda: "1" in kept_lines(logs), "lines to be kept before any flush")
        # It has read lines that it has not yet written.
        os.kill(pod.observer(), signal.SIGKILL)
        pod.do("for line in $(seq 101 200); do echo $line; sleep 0.1; done")
        pod.send("printf unfinished; exit 1")
        controller.await_process(0, "Ended")

        wait_until(lambda: "unfinished" in kept_lines(logs), "the flush", timeout=5)
    assert kept_lines(bucket.mount(tmp_path / "reader") / "job") == pod.output().splitlines()
    written = [name for name in bucket.written() if ".log." in name]
    assert 2 < len(written) == len(set(written)) <= 16
    wait_until(lambda: len(list(bucket.objects.glob("job/*/*"))) == 2, "one file of each observer")
