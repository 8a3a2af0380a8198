"""A checkpoint folder on the kernel's NFS server. Two mounts with caches of their own stand for two nodes."""

import contextlib
import itertools
import os
import subprocess

import pytest
from container import exit_report
from fake_controller import FakeController
from test_supervisor_fence import fence_of
from test_supervisor_mounts import COUNT, archive, await_scan, lone_worker, train_until

from harness import holds_for, scripts, wait_until

NEXT_ATTEMPT = {"firstAttempt": 2, "standsBy": True}
LOAD = ("sh", "-c", 'cp "$TRAINING_RESUME_FROM" loaded; echo "copied: $?"; sleep 600')
NAMES = ["step-{}.pt", "run/step-{}.pt"]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder, unpacked = tmp_path_factory.mktemp("export"), os.environ["TEST_NFS_SERVER"]
    serve = f"""
        mkfs.ext4 -q /dev/ram0; mount /dev/ram0 {folder}
        mount -t nfsd nfsd /proc/fs/nfsd
        # To the server the mounts are one client, so a write through one would not recall the other's delegation.
        echo 0 >/proc/sys/fs/leases-enable
        mkdir -p /var/lib/nfs; touch /var/lib/nfs/etab
        exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check 127.0.0.1:{folder}
        rpc.mountd --no-nfs-version 3
        rpc.nfsd --no-nfs-version 3 --host 127.0.0.1 --grace-time 10
    """
    path, libraries = f"{unpacked}/usr/sbin:{os.environ['PATH']}", f"{unpacked}/usr/lib/x86_64-linux-gnu"
    scripts.execute("sh", "-ec", serve, PATH=path, LD_LIBRARY_PATH=libraries)
    return folder


@pytest.fixture
def nodes(export, tmp_path):
    """Two folders for pods, each with the same folder of the server at `checkpoints`."""
    (export / tmp_path.name).mkdir()
    mounts = [tmp_path / node / "checkpoints" for node in ("old", "new")]
    for mount in mounts:
        mount.mkdir(parents=True)
        options = "vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1,nosharecache"
        scripts.execute("mount", "-i", "-t", "nfs4", "-o", options, f"127.0.0.1:/{tmp_path.name}", mount)
    yield [mount.parent for mount in mounts]
    for node in mounts:
        print(*(file.read_text()[-2000:] for file in node.parent.glob("errors")))
    subprocess.run(["umount", "--lazy", *mounts], check=True)


def date_of(file):
    return file.stat().st_mtime


def save_unseen(nodes, name):
    """Saves on the old node just after the new one has cached that there is no such save. Returns its path there."""
    earlier, written = (nodes[0] / "checkpoints" / name.format(step) for step in (4, 5))
    unseen = nodes[1] / "checkpoints" / name.format(5)
    written.parent.mkdir(exist_ok=True)
    earlier.write_bytes(archive("earlier"))
    os.listdir(nodes[1] / "checkpoints")
    assert earlier.name in os.listdir(unseen.parent) and not unseen.exists()
    written.write_bytes(archive("weights"))
    assert not unseen.exists(), "the mount has cached nothing"
    return unseen


def expect_look(controller, save, attempt=2):
    newest = await_scan(controller, attempt)["saves"][0]
    assert (newest["path"], newest["integrity"]) == (str(save), "Whole")


def expect_resume(controller, pod, save, attempt=2):
    controller.direct("Run", attempt, resumeFrom=str(save))
    pod.await_output("copied")
    assert "copied: 0" in pod.output(), pod.errors()
    assert (pod.folder / "loaded").read_bytes() == archive("weights")


@pytest.mark.parametrize("name", NAMES)
def test_the_look_finds_a_save_that_its_mount_has_cached_as_missing(nodes, controller, name):
    save = save_unseen(nodes, name)
    with lone_worker(controller, nodes[1], command=LOAD, **NEXT_ATTEMPT) as pod:
        expect_look(controller, save)
        expect_resume(controller, pod, save)


def test_the_look_finds_the_save_written_last_though_its_mount_has_cached_an_older_date(nodes, controller):
    written, seen = (node / "checkpoints/step-5.pt" for node in nodes)
    # A file's status is cached for only 3 s at first, so the pod is there already.
    with lone_worker(controller, nodes[1], command=LOAD, **NEXT_ATTEMPT) as pod:
        await_scan(controller, 2)
        written.write_bytes(archive("rolled back"))
        other = written.with_name("step-4.pt")
        wait_until(lambda: other.write_bytes(archive("earlier")) and date_of(other) > date_of(written) + 2, "a gap")
        os.listdir(seen.parent)
        seen.read_bytes()
        cached = date_of(seen)
        written.write_bytes(archive("weights"))
        assert date_of(seen) == cached, "the mount has cached nothing"

        controller.direct("Scan", 3)

        expect_look(controller, seen, 3)
        expect_resume(controller, pod, seen, 3)


@pytest.mark.parametrize("name", NAMES)
def test_a_rank_that_does_not_look_loads_a_save_that_its_mount_has_cached_as_missing(nodes, controller, name):
    rank = {"replica": "worker-1", "replicas": {"worker": 2}}
    # Only a chief is given a folder to watch.
    with lone_worker(controller, nodes[1], "--watch=", command=LOAD, **rank, **NEXT_ATTEMPT) as pod:
        wait_until(lambda: controller.polls, "the rank to stand by")

        expect_resume(controller, pod, save_unseen(nodes, name))


def test_the_kept_copy_of_an_overwritten_file_is_put_back_by_the_other_node(nodes, controller):
    written, seen = (node / "checkpoints/last.pt" for node in nodes)
    steps = itertools.count(1)

    def copies():
        # An earlier copy may go while it is read.
        with contextlib.suppress(OSError):
            records = written.parent.glob(".trainingjob-saves/copy-*/record.json")
            return [(record.parent / "save/last.pt").read_bytes() for record in records]

    with lone_worker(controller, nodes[1], command=LOAD, **NEXT_ATTEMPT) as pod:
        await_scan(controller, 2)
        with FakeController() as earlier, lone_worker(earlier, nodes[0]) as old:
            for weights in archive("earlier"), archive("weights"):
                old.do(f"echo step={next(steps)} loss=1")
                written.write_bytes(weights)
                train_until(old, steps, lambda weights=weights: copies() == [weights], "the kept copy")
        os.listdir(seen.parent)
        assert seen.read_bytes() == weights
        written.write_bytes(weights[:40])
        assert seen.stat().st_size == len(weights), "the mount has cached nothing"

        controller.direct("Scan", 3)

        expect_look(controller, seen, 3)
        expect_resume(controller, pod, seen, 3)


def test_the_fence_ends_the_command_on_the_other_node_before_the_look(nodes, controller):
    with FakeController() as cut_off, lone_worker(controller, nodes[1], command=COUNT, **NEXT_ATTEMPT):
        cut_off.refuse_all(503)
        with lone_worker(cut_off, nodes[0], command=COUNT, firstAttempt=1) as old:
            old.await_output("step")
            holds_for(12, lambda: old.is_running() and not old.is_held_still(), "the command, past its lease")
            assert not fence_of(old).exists()

            controller.direct("Scan", 2, extra={"fence": True})

            assert "fenceError" not in await_scan(controller, 2, after_fence=True)
            assert old.programs() == []
            assert old.exit_code() != 0
            assert "attempt 2 has taken over" in old.errors() and exit_report(old.termination_log())["toldToStop"]
