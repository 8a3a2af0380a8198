"""Nodes that lose their power or their cable, under jobs with default settings."""

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, holds_for, preferring, training_job, wait_until

NOTICED = 180  # Kubernetes takes 50 s to miss a node.
MODES = ["InPlace", pytest.param("NewPods", marks=pytest.mark.long)]

# The chief keeps its last two saves, and notes at each step which attempt is writing.
ROTATE_SAVES = """
step=$(cat "${TRAINING_RESUME_FROM:-/dev/null}") || exit 1
echo "run $TRAINING_ATTEMPT from [$step]"
while :; do
  step=$((step + 1))
  echo "step $step/100000 loss 0.5"
  if [ $TRAINING_ROLE = chief ]; then
    echo $TRAINING_ATTEMPT >>/checkpoints/.writers
    [ $((step % 4)) = 0 ] && echo $step >/checkpoints/step-$step.ckpt && rm -f /checkpoints/step-$((step - 8)).ckpt
  fi
  sleep 0.5
done
"""
LOSE_THE_PEER = """
echo waiting; await lost
echo 'RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [192.0.2.1]:4000'; exit 1
"""


def start_saving(namespace, node, mode="InPlace"):
    """Returns a job that has saved, with its chief on that node, and its checkpoint folder."""
    folder = namespace.claim() / "job"
    template = busybox_template(ROTATE_SAVES)
    job = namespace.run(
        template=template,
        roles={"chief": {"template": preferring(node, template)}, "worker": {}},
        checkpoint={"claimName": "checkpoints"},
        recovery={"restartMode": mode, "maxRestarts": 0},
    )
    assert job.wait_pods(2)["chief-0"].node == node
    job.wait_status(lambda status: status["checkpoint"]["step"], "a save")
    return job, folder


def writers(folder):
    return (folder / ".writers").read_text().split()


def assert_undisturbed(job, folder, pods):
    steps = len(writers(folder))
    wait_until(lambda: len(writers(folder)) > steps + 4, "more steps")
    job.wait_status(lambda status: status["checkpoint"]["step"] > steps, "a later save")
    assert (job.status()["attempt"], job.causes()) == (1, [])
    assert {pod.uid for pod in job.live_pods() if not pod.deleting} == {pod.uid for pod in pods}
    assert not list(folder.glob(".trainingjob-fence*"))


@pytest.mark.parametrize("mode", MODES)
def test_a_chief_that_is_cut_off_is_dead_before_the_next_one_writes(private_node, namespace, mode):
    job, folder = start_saving(namespace, private_node, mode)
    worker = job.wait_pod()

    namespace.cluster.node_cut(private_node)

    wait_until(lambda: writers(folder).count("2") > 20, "the new chief to train", NOTICED)
    assert writers(folder) == sorted(writers(folder))
    # The old chief went on saving where the controller could not hear it.
    last_save = writers(folder).count("1") // 4 * 4
    given = int(job.status()["records"]["attempt"]["run"]["resumeStep"])
    assert given in (last_save, last_save - 4)
    (failure,) = job.status()["failures"]
    assert (failure["replica"], failure["cause"], failure["node"]) == ("chief-0", "Preempted", private_node)
    assert (job.wait_pods(1, role="worker")["worker-0"].uid == worker.uid) == (mode == "InPlace")
    job.wait_event("Fenced")
    # Or a pod that tolerates every taint would go back there.
    assert private_node in job.status()["records"]["recovery"]["suspectNodes"]


@pytest.mark.long
def test_the_chief_of_a_node_that_is_cut_off_and_deleted_is_fenced_too(private_node, namespace):
    job, folder = start_saving(namespace, private_node)

    namespace.cluster.node_cut(private_node)
    namespace.kubectl("delete", "node", private_node)

    wait_until(lambda: writers(folder).count("2") > 20, "the new chief to train", NOTICED)
    assert writers(folder) == sorted(writers(folder))
    job.wait_event("Fenced")


def test_a_lost_worker_has_its_next_pod_before_kubernetes_misses_the_node(private_node, namespace):
    namespace.claim()
    template = busybox_template(ROTATE_SAVES)
    roles = {"chief": {}, "worker": {"template": preferring(private_node, template)}}
    job = namespace.run(template=template, roles=roles, checkpoint={"claimName": "checkpoints"})
    assert job.wait_pods(2)["worker-0"].node == private_node
    job.wait_status(lambda status: status["checkpoint"]["step"], "a save")

    # A kubelet makes its Lease some seconds after its Node.
    wait_until(lambda: private_node in namespace.cluster.kubectl("get", "leases", "-n", "kube-node-lease"), "the Lease")
    namespace.kubectl("cordon", private_node)  # As if the worker filled it.
    namespace.cluster.node_kill(private_node)

    (failure,) = job.wait_status(lambda status: status["failures"], "the verdict", timeout=NOTICED)["failures"]
    node = namespace.cluster.api.get(f"/api/v1/nodes/{private_node}")
    (ready,) = (each for each in node["status"]["conditions"] if each["type"] == "Ready")
    assert ready["status"] == "True" or failure["time"][:19] < ready["lastTransitionTime"][:19]
    job.wait_status(lambda status: (status["attempt"], status["phase"]) == (2, "Running"), "the next attempt")
    assert job.causes() == ["Preempted"]
    job.wait_event("SpareTookOver")


def test_a_cut_of_twenty_seconds_stops_nothing(private_node, namespace):
    job, folder = start_saving(namespace, private_node)
    pods = job.pods()

    namespace.cluster.node_cut(private_node)
    holds_for(20, lambda: not job.causes(), "the attempt")
    namespace.cluster.node_mend(private_node)

    assert_undisturbed(job, folder, pods)


@pytest.mark.long
@pytest.mark.disruptive
@pytest.mark.parametrize("part", ["controller", "API server"])
def test_an_outage_longer_than_a_nodes_grace_stops_nothing(namespace, operator, part):
    job, folder = start_saving(namespace, "node2")
    pods, steps = job.pods(), len(writers(folder))

    with operator.stopped() if part == "controller" else namespace.cluster.api_server_frozen():
        wait_until(lambda: len(writers(folder)) > steps + 180, "90 s of training", timeout=180)

    operator.wait_ready()
    holds_for(40, lambda: not job.causes(), "the attempt")
    assert_undisturbed(job, folder, pods)


@pytest.mark.parametrize(
    "comes_back", [True, pytest.param(False, marks=pytest.mark.long)], ids=["reboot", "stays down"]
)
def test_the_node_is_blamed_and_not_the_peer_that_noticed_first(private_node, namespace, comes_back):
    template = busybox_template(LOSE_THE_PEER)
    roles = {"chief": {}, "worker": {"template": preferring(private_node, template)}}
    job = namespace.run(framework="PyTorch", template=template, roles=roles, recovery={"maxRestarts": 0})
    pods = job.wait_pods(2)
    assert pods["worker-0"].node == private_node
    job.wait_phase("Running")

    namespace.cluster.node_kill(private_node)
    pods["chief-0"].release("lost")
    job.wait_status(lambda status: status["failures"], "a failure")
    if comes_back:
        namespace.cluster.node_up(private_node)

    job.wait_pods(2, attempt=2, timeout=NOTICED)
    (failure,) = job.status()["failures"]
    assert (failure["replica"], failure["cause"], failure["node"]) == ("worker-0", "Preempted", private_node)


def test_a_pod_that_its_kubelet_refuses_spends_no_limit(namespace):
    # Naming the node gets the pod past the scheduler.
    template = busybox_template(nodeName="node2", container={"resources": {"requests": {"cpu": "1000"}}})
    job = namespace.run(template=template, recovery={"maxRestarts": 0})

    status = job.wait_status(lambda status: status["restarts"] >= 2 or status["phase"] == "Failed", "two restarts")

    assert (status["phase"], set(job.causes())) in [(phase, {"Preempted"}) for phase in ("Restarting", "Pending")]
    assert "cpu" in status["failures"][0]["message"]


@pytest.mark.long
@pytest.mark.heavy
@pytest.mark.parametrize(
    ("fault", "mode", "spares"), [("kill", "NewPods", 0), ("cut", "InPlace", 0), ("kill", "InPlace", 1)]
)
def test_ddp_goes_on_though_its_peers_hang_and_handle_sigterm(private_node, namespace, fault, mode, spares):
    job, folder = training_job(namespace, ["python", "ddp_steady.py"], suspend=True, recovery={"restartMode": mode})
    template = job.get()["spec"]["template"]
    job.patch(roles={"chief": {}, "worker": {"template": preferring(private_node, template), "spares": spares}})
    job.patch(suspend=False)
    assert job.wait_pod(timeout=TRAINING_TIMEOUT).node == private_node
    namespace.kubectl("cordon", private_node)
    if spares:
        for spare in wait_until(lambda: job.pods(index=1), "a spare"):
            spare.delete()
        job.wait_status(lambda status: status["spares"]["made"] == 2 and status["spares"]["ready"], "another spare")
    saved = job.wait_status(lambda status: status["checkpoint"]["step"], "a save", TRAINING_TIMEOUT)["checkpoint"][
        "step"
    ]

    getattr(namespace.cluster, f"node_{fault}")(private_node)

    status = job.wait_status(lambda status: status["checkpoint"]["attempt"] == 2, "attempt 2 to save", NOTICED)
    assert status["records"]["attempt"]["run"]["resumeStep"] >= saved
    assert [(each["replica"], each["cause"]) for each in status["failures"]] == [("worker-0", "Preempted")]
    assert any(event["reason"] == "SpareTookOver" for event in job.events()) == bool(spares)
