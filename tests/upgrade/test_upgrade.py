"""From the last release to the working tree, with jobs in flight."""

from scene import TRAINER, Scene, assert_survives_a_crash, assert_trains, chief, start_trainer

from harness import BUSYBOX, Job, scripts, stored, wait_until
from harness.operator import NAME, NAMESPACE
from harness.plugin import Plugin


def tag(container):
    return container["image"].rpartition(":")[2]


def ship_code(namespace, release, folder):
    """Starts a job as the release's own plugin does."""
    (folder / "train.sh").write_text(f"echo shipped; {TRAINER}")
    with Plugin(namespace, folder) as old:
        old.variables["PATH"] = f"{release}/usr/local/bin:{old.variables['PATH']}"
        flags = ["--name=shipped", f"--image={BUSYBOX}", "--claim=saves", "--detach"]
        old.run("run", *flags, "--", "sh", "-c", "sed s,/saves,/checkpoints,g train.sh | sh")
    return Job(namespace, "shipped")


def test_an_upgrade_disturbs_no_pod_and_each_job_goes_on(cluster, operator, namespace, release, tmp_path):
    cluster.script("cluster", "import", scripts.ROOT / "build/image.tar")
    namespace.claim("saves")
    in_place = start_trainer(namespace, "in-place", workers=3, recovery={"restartMode": "InPlace"})
    shipped = ship_code(namespace, release, tmp_path)
    scene = Scene(namespace).arrange()
    jobs = [*scene.jobs, in_place, shipped]
    for job in in_place, shipped:
        assert_trains(job)
    statuses = {job.name: job.status() for job in jobs}
    pods = {job.name: stored.pod_states(job) for job in jobs}

    cluster.helm("upgrade", NAME, scripts.CHART, "--set=image.tag=dev", f"--namespace={NAMESPACE}")

    def rolled_out():
        return [(tag(pod.spec["containers"][0]), pod.ready) for pod in operator.pods()] == [("dev", True)] * 2

    wait_until(rolled_out, "two new controllers")
    rewritten = {job.name: stored.rewritten_status(job) for job in jobs}
    pods_now = {job.name: stored.pod_states(job) for job in jobs}
    scene.assert_still_backing_off()
    assert pods_now == pods
    for name, status in statuses.items():
        stored.assert_whole(status, rewritten[name], training=status["phase"] == "Running")
    scene.assert_goes_on(statuses)
    for job in in_place, shipped:
        assert_trains(job)
        assert stored.pod_states(job) == pods[job.name]
        assert_survives_a_crash(job)
        assert tag(chief(job).spec["initContainers"][0]) == "dev"
    assert chief(shipped).logs().startswith("shipped\n")
    with Plugin(namespace) as plugin:
        assert plugin.run("logs", "shipped", "--attempt=1").stdout.startswith("shipped\nstarting after 0\n")
    assert not stored.unreadable(namespace)
