"""The supervisor fits into whatever pod the user writes, or stays out of it."""

import re

import pytest

from harness import BUSYBOX, NEW_PODS, busybox_template, holds_for, images, wait_until

SUPERVISOR = "trainingjob-supervisor"
USER = 12345

# awk is the one program that all three images have.
DESCRIBE_AND_TRAIN = """BEGIN {
  while ((getline line < "/proc/self/status") > 0) if (line ~ /^Uid/) print line
  getline line < "/data/set"; print "data:", line
  print "step 3/3 loss 0.25"
  fflush(); getline < "/data/go"
}"""
LOOK_UP_THE_CHIEF_ONCE = 'ping -c 1 -W 1 "$MASTER_ADDR" 2>&1; echo looked; await_exit'


def restricted_container(name, image, command, **fields):
    return {
        "name": name,
        "image": image,
        "command": command,
        "resources": {"limits": {"cpu": "250m", "memory": "128Mi"}, "requests": {"cpu": "10m", "memory": "32Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        **fields,
    }


def restrict(namespace):
    """Enforces the restricted level, and a quota that two restricted containers use up."""
    api = namespace.cluster.api
    api.patch(namespace.path, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})
    hard = {"limits.cpu": "500m", "limits.memory": "256Mi", "requests.cpu": "20m", "requests.memory": "64Mi"}
    namespace.quota("tight", hard)


@pytest.fixture(params=["busybox", "debian", "distroless"])
def image(request, cluster, tmp_path):
    if request.param == "distroless":
        return images.import_one_program_image(cluster, "awk", tmp_path)
    return {"busybox": BUSYBOX, "debian": images.DEBIAN}[request.param]


def test_a_locked_down_pod_with_init_containers_and_a_sidecar_is_supervised(namespace, image):
    restrict(namespace)
    mesh = ["sh", "-c", "trap exit TERM; sleep 3600 & wait"]
    pod_spec = {
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER,
            "runAsGroup": USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "initContainers": [
            restricted_container("mesh", BUSYBOX, mesh, restartPolicy="Always"),
            restricted_container("fetch", BUSYBOX, ["sh", "-c", "echo fetched >/data/set; mkfifo /data/go"]),
        ],
        "containers": [restricted_container("main", image, ["awk"], args=[DESCRIBE_AND_TRAIN])],
        "volumes": [{"name": "data", "emptyDir": {}}],
    }
    job = namespace.run(template={"spec": pod_spec})
    job.wait_status(lambda s: s["progress"]["step"] == 3)
    job.wait_pod().exec("echo >/data/go", "mesh", check=False)  # The pod may end before the exec has returned.

    status = job.wait_phase("Succeeded")

    assert (status["attempt"], status["progressSummary"]) == (1, "100% step 3 loss 0.25")
    assert not job.condition("Supervised")
    pod = job.wait_pod(phase="Succeeded")
    assert pod.logs() == "Uid:" + f"\t{USER}" * 4 + "\ndata: fetched\nstep 3/3 loss 0.25\n"
    init_containers = [container["name"] for container in pod.spec["initContainers"]]
    init_containers.remove(SUPERVISOR)
    assert init_containers == ["mesh", "fetch"]
    assert pod.spec["containers"][0]["args"] == [DESCRIBE_AND_TRAIN]


def test_a_bare_container_runs_and_reports_and_the_job_says_that_it_is_bare(namespace):
    job = namespace.run(supervise=False)

    pod = job.wait_pod()
    assert "progress" in job.wait_condition("Supervised", "False", "Disabled")["message"].lower()
    assert "initContainers" not in pod.spec
    assert pod.exec("cat /proc/1/comm") == "sh\n"
    pod.report({"step": 5})
    pod.exit(0)
    assert job.wait_phase("Succeeded")["progress"]["step"] == 5


def test_a_missing_command_fails_at_once_and_is_named(namespace):
    job = namespace.run(template=busybox_template(container={"command": ["pyhton", "train.py"]}))

    (failure,) = job.wait_phase("Failed")["failures"]

    assert (failure["cause"], failure["exitCode"]) == ("Permanent", 127)
    assert re.search(r"pyhton.*not found", failure["message"]), failure["message"]


def test_no_replica_looks_up_the_chief_before_its_name_exists(namespace):
    # A pod has its address before its init containers run, so only the scheduler can hold a name back.
    gate = [{"name": "example.com/late"}]
    chief = {"template": busybox_template(LOOK_UP_THE_CHIEF_ONCE, schedulingGates=gate)}
    job = namespace.run(
        LOOK_UP_THE_CHIEF_ONCE,
        framework="PyTorch",
        roles={"chief": chief, "worker": {"replicas": 2}},
        recovery=NEW_PODS,
    )

    for attempt in (1, 2):
        workers = job.wait_pods(2, role="worker", attempt=attempt).values()
        holds_for(3, lambda workers=workers: not any("looked" in pod.logs() for pod in workers), "the workers waiting")
        late = job.wait_pod("chief", attempt=attempt, phase="Pending")
        namespace.cluster.api.patch(late.path, {"spec": {"schedulingGates": None}})

        replicas = job.wait_pods(3, attempt=attempt)
        # Had anything in the pods asked too early, the cluster's DNS would deny the name for 30 s.
        wait_until(lambda pods=replicas: all("looked" in pod.logs() for pod in pods.values()), "the lookups", 15)
        for pod in replicas.values():
            assert f"({replicas['chief-0'].ip})" in pod.logs()
        if attempt == 1:
            replicas["worker-1"].exit(1)
