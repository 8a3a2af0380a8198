"""checkpoint.store: pods with no shared volume save on their own disks, and the supervisor mirrors that to a bucket."""

import time
from datetime import datetime

import pytest

from harness import busybox_template, holds_for, merge, preferring, wait_until
from harness.mirroring import (
    HIDDEN,
    LARGE,
    PART_BYTES,
    TRAIN,
    MirroredJob,
    digests,
    files_in,
    files_of_save,
    published,
    stored_job,
)

NOTICED = 180  # Kubernetes takes 50 s to miss a node.


def test_a_save_counts_once_all_its_parts_have_arrived_and_comes_back_to_every_pod(namespace, bucket, user, tmp_path):
    job = MirroredJob.start(namespace, stored_job(bucket))
    first_pods = job.ranks
    assert len({pod.node for pod in first_pods}) == 2
    job.save(1000)
    assert job.wait_arrived(1000)["checkpoint"]["step"] == 1000
    objects = bucket.list("runs/job/")
    assert sum(objects.values()) >= 2 * PART_BYTES and all(key.startswith(HIDDEN) for key in objects), objects

    job.crash(1)
    job.assert_resumed(2, 1000)
    assert [pod.uid for pod in job.ranks] == [pod.uid for pod in first_pods]

    # The chief's part and its marker get through, and it rotates the only save that has arrived.
    with bucket.throttled():
        job.save(2000, [PART_BYTES, LARGE])
        job.have(0, "rm -r /checkpoints/checkpoint-1000")
        job.wait_written(2000)
        mirror = job.wait_status(lambda s: s["mirror"]["bytesBehind"] > LARGE // 2, "the worker's part")["mirror"]
        assert datetime.fromisoformat(mirror["behindSince"]) <= datetime.now().astimezone()
        bucket.wait_uploading()
        job.wait_steps()
        assert job.status()["checkpoint"]["path"] == "/checkpoints/checkpoint-1000"
        assert sum(bucket.list("runs/job/").values()) >= sum(objects.values())
    job.wait_arrived(2000)

    job.ranks[0].delete()
    job.assert_resumed(3, 2000)
    assert job.ranks[0].uid != first_pods[0].uid

    job.save(3000)
    job.have(0, "echo trained >/checkpoints/notes.txt")
    job.finish()
    status = job.wait_phase("Succeeded")
    assert status["checkpoint"]["path"] == "/checkpoints/checkpoint-3000" and "mirror" not in status
    assert digests(published(bucket, tmp_path)) == digests(job.files(2000, 3000) | {"notes.txt": b"trained\n"})

    namespace.kubectl("delete", "pods", "--all")
    assert "run 1 as 0 from []" in user.run("logs", "job", "--attempt=1").stdout
    assert "run 3 as 1 from [/checkpoints/checkpoint-2000]" in user.run("logs", "job", "--index=1").stdout


def test_an_outage_stops_no_training_and_a_suspension_and_success_wait_for_the_mirror(namespace, bucket, tmp_path):
    job = MirroredJob.start(namespace, stored_job(bucket))
    job.save(1000)
    job.wait_arrived(1000)

    with bucket.outage():
        job.save(2000)
        behind = job.wait_condition("MirrorBehind", timeout=60)
        assert any(word in behind["message"].lower() for word in ("connection", "eof")), behind
        job.wait_steps()
        status = job.wait_written(2000)
        assert (status["phase"], status["checkpoint"]["step"]) == ("Running", 1000)
    job.wait_arrived(2000)
    wait_until(lambda: not job.holds("MirrorBehind"), "the condition to end")
    assert (job.status()["attempt"], job.causes()) == (1, [])

    with bucket.throttled():
        job.save(3000, [PART_BYTES, LARGE])
        job.patch(suspend=True)
        bucket.wait_uploading()
        holds_for(5, lambda: not job.ranks[1].refreshed().exited, "the pod that has the only copy")
    job.wait_phase("Suspended")
    job.wait_no_live_pods()
    job.patch(suspend=False)
    job.assert_resumed(2, 3000)

    with bucket.outage():
        job.save(4000)
        job.finish()
        holds_for(8, lambda: job.phase() not in ("Succeeded", "Failed"), "the wait for the mirror")
    job.wait_phase("Succeeded")
    assert job.causes() == []
    assert digests(published(bucket, tmp_path)) == digests(job.files(1000, 2000, 3000, 4000))


def test_wrong_keys_and_a_missing_bucket_are_told_before_any_command_runs(namespace, bucket):
    bucket.add_secret("wrong", AWS_SECRET_ACCESS_KEY="not-the-secret")
    manifest = stored_job(bucket, workers=1, name="keys")
    manifest["spec"]["template"] = bucket.given_to(manifest["spec"]["template"], "wrong")
    keys = namespace.apply(manifest)
    absent = f"{bucket.name}-later"
    namespace.apply(stored_job(bucket, workers=1, name="absent", checkpoint={"store": f"s3://{absent}/runs"}))
    missing = MirroredJob(namespace, "absent", workers=1)

    refusal = keys.wait_condition("StorageUnresponsive")["message"]
    assert "SignatureDoesNotMatch" in refusal and "not-the-secret" not in refusal
    said = missing.wait_condition("StorageUnresponsive", message=absent)["message"]
    assert any(words in said for words in ("NoSuchBucket", "does not exist", "not found")), said
    holds_for(3, lambda: not any(" as 0 from " in pod.logs() for pod in namespace.pods()), "no command")

    bucket.make(absent)
    wait_until(lambda: any(" as 0 from []" in pod.logs() for pod in missing.live_pods()), "the command to start")
    wait_until(lambda: not missing.holds("StorageUnresponsive"), "the condition to end")


def test_a_later_job_of_the_name_does_as_existing_says_and_rerun_goes_on(namespace, bucket, user, tmp_path):
    first = MirroredJob.start(namespace, stored_job(bucket, workers=1))
    first.save(1000)
    first.wait_arrived(1000)
    namespace.kubectl("delete", "tj", "job", "--cascade=foreground")

    refused = namespace.apply(stored_job(bucket, workers=1))
    refused.wait_phase("Failed")
    assert refused.condition("Failed")["reason"] == "ExistingSaves"
    assert not any(" as 0 from " in pod.logs() for pod in refused.pods())
    namespace.kubectl("delete", "tj", "job", "--cascade=foreground")

    def successor(name, step, **where):
        job = MirroredJob(namespace, name, workers=1)
        job.saves = first.saves
        job.assert_resumed(1, step, **where)
        return job

    namespace.apply(stored_job(bucket, workers=1, checkpoint={"existing": "Resume"}))
    failing = successor("job", 1000)
    failing.save(2000)
    failing.wait_arrived(2000)
    failing.patch(recovery={"maxRestarts": 0})
    failing.crash(0)
    failing.wait_phase("Failed")
    wait_until(lambda: len(bucket.list(f"runs/job/{HIDDEN}")) <= 1, "the folder to be laid out", poll=1)
    assert digests(published(bucket, tmp_path)) == digests(first.files(1000, 2000))

    user.run("rerun", "job", "--name", "revived", "--detach")
    revived = successor("revived", 2000)
    revived.save(3000)
    revived.finish()
    revived.wait_phase("Succeeded")
    assert digests(published(bucket, tmp_path)) == digests(first.files(1000, 2000, 3000))

    user.run("rerun", "revived", "--name", "branch", "--detach")
    branch = successor("branch", 3000, folder="/earlier-checkpoints")
    branch.save(4000)
    branch.finish()
    branch.wait_phase("Succeeded")
    assert digests(published(bucket, tmp_path, "branch")) == digests(first.files(4000))
    assert digests(published(bucket, tmp_path)) == digests(first.files(1000, 2000, 3000))


def test_a_spare_and_the_pods_of_a_new_size_are_given_the_whole_save(namespace, bucket):
    job = MirroredJob.start(namespace, stored_job(bucket, roles={"worker": {"spares": 1}}))
    job.save(1000)
    job.wait_arrived(1000)
    job.wait_status(lambda status: status["spares"]["ready"] == 1, "a spare")
    (spare,) = {pod.uid for pod in job.live_pods()} - {pod.uid for pod in job.ranks}

    job.ranks[1].delete()
    job.assert_resumed(2, 1000)
    assert job.ranks[1].uid == spare

    # A resize is a planned stop, and so waits for a save that is on its way.
    for attempt, step, workers in (3, 2000, 3), (4, 3000, 1):
        job.save(step)
        namespace.kubectl("scale", "tj/job", f"--replicas={workers}")
        job.workers = workers
        job.assert_resumed(attempt, step)
    job.save(4000)
    job.wait_arrived(4000)


def test_a_local_disk_that_is_nearly_full_is_named_while_the_job_still_runs(namespace, bucket):
    volumes = [{"name": "small", "emptyDir": {"medium": "Memory", "sizeLimit": "32Mi"}}]
    container = {"volumeMounts": [{"name": "small", "mountPath": "/checkpoints"}]}
    job = MirroredJob.start(
        namespace, stored_job(bucket, workers=1, template=busybox_template(TRAIN, container, volumes=volumes))
    )
    job.save(1000, [1 << 20])
    job.wait_arrived(1000)
    assert not job.holds("LocalDiskFull")

    job.have(0, f"head -c {61 << 19} /dev/zero >/checkpoints/samples.dat")
    job.wait_condition("LocalDiskFull", message="/checkpoints")
    job.wait_steps()

    job.have(0, "rm /checkpoints/samples.dat")
    wait_until(lambda: not job.holds("LocalDiskFull"), "the condition to end")
    assert (job.status()["attempt"], job.causes()) == (1, [])


def start_with_a_rank_on(node, namespace, bucket, workers, template=None):
    """Returns the job, and the one rank that runs on that node. No later pod goes there."""
    manifest = stored_job(bucket, workers, template=template)
    template = preferring(node, manifest["spec"]["template"])
    job = MirroredJob.start(namespace, merge(manifest, {"spec": {"template": template}}))
    namespace.kubectl("cordon", node)
    return job, [pod.node for pod in job.ranks].index(node)


@pytest.mark.long
def test_a_power_cut_in_mid_upload_costs_that_save_and_no_more(private_node, namespace, bucket, tmp_path):
    job, doomed = start_with_a_rank_on(private_node, namespace, bucket, workers=2)
    job.save(1000)
    job.wait_arrived(1000)

    with bucket.throttled():
        job.save(2000, [LARGE if rank == doomed else PART_BYTES for rank in range(2)])
        job.wait_written(2000)
        bucket.wait_uploading(1 << 20)
        namespace.cluster.node_kill(private_node)
        bucket.drop_connections()

    job.assert_resumed(2, 1000, NOTICED)
    job.save(2000)
    job.finish()
    job.wait_phase("Succeeded")
    assert digests(published(bucket, tmp_path)) == digests(job.files(1000, 2000))


SAVE_AND_ROTATE = """each_step() {
  echo $TRAINING_ATTEMPT >>/journal/writers
  [ $((step % 4)) != 0 ] || { save $step; rm -rf /checkpoints/checkpoint-$((step - 8)); }
}"""


@pytest.mark.long
@pytest.mark.parametrize("asleep_until", [None, "the next attempt has saved", "the job has succeeded"])
def test_a_cut_off_chief_that_reaches_the_bucket_changes_nothing_for_later_attempts(
    private_node, namespace, bucket, tmp_path, asleep_until
):
    """One that sleeps, as a paused machine does, wakes with no idea that it has been replaced."""
    (journal := tmp_path / "journal").mkdir()
    container = {"volumeMounts": [{"name": "journal", "mountPath": "/journal"}]}
    template = busybox_template(TRAIN, container, volumes=[{"name": "journal", "hostPath": {"path": str(journal)}}])
    job, _ = start_with_a_rank_on(private_node, namespace, bucket, 1, template)
    job.have(0, SAVE_AND_ROTATE)
    heard = job.wait_status(lambda status: status["checkpoint"]["step"], "a save")["checkpoint"]["step"]
    task = job.ranks[0].refreshed().status["containerStatuses"][0]["containerID"].removeprefix("containerd://")

    def signal_old_chief(name):
        namespace.cluster.ctr("tasks", "kill", "--all", "--signal", name, task, node=private_node)

    def old_steps():
        return (journal / "writers").read_text().split().count("1")

    def let_old_chief_act(if_asleep_until):
        """Until it has saved and rotated several times, or has stood still for longer than a fence takes."""
        if asleep_until == if_asleep_until:
            signal_old_chief("SIGCONT")
        before, deadline = old_steps(), time.monotonic() + 20
        wait_until(lambda: old_steps() >= before + 24 or time.monotonic() > deadline, "the old chief")

    namespace.cluster.node_isolate(private_node)
    steps = old_steps()
    wait_until(lambda: old_steps() >= steps + 10, "the old chief to go on")
    bucket.wait_uploading(PART_BYTES)
    if asleep_until:
        signal_old_chief("SIGSTOP")

    ((path, _),) = job.wait_attempt(2, NOTICED)
    given = int(path.rpartition("-")[2])
    assert given >= heard
    job.saves[given] = files_of_save(given, 1, [PART_BYTES])
    job.assert_resumed(2, given)
    # The old chief writes, and then deletes, a save of this very name.
    contested = given + 12
    job.save(contested)
    job.wait_arrived(contested)
    let_old_chief_act("the next attempt has saved")

    job.ranks[0].delete()
    job.assert_resumed(3, contested)
    job.save(9000)
    job.finish()
    job.wait_phase("Succeeded")
    result = published(bucket, tmp_path)
    newer = {name: content for name, content in result.items() if int(name.split("/")[0].split("-")[1]) > given}
    assert digests(newer) == digests(job.files(contested, 9000))
    if asleep_until == "the job has succeeded":
        let_old_chief_act(asleep_until)
        bucket.copy_to(tmp_path / "afterwards", "runs/job")
        plain = {name: each for name, each in files_in(tmp_path / "afterwards").items() if not name.startswith(HIDDEN)}
        assert digests(plain) == digests(result)
