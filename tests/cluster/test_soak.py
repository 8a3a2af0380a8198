"""Real jobs in turn, while their nodes and the controller fail. SOAK_SECONDS and SOAK_SEED change the run."""

import collections
import itertools
import os
import random
import time

import pytest

from harness import TRAINING_TIMEOUT, Namespace, Operator, busybox_template, merge, training_job, wait_until
from harness.job import FINAL_PHASES

SECONDS = int(os.environ.get("SOAK_SECONDS", 300))
SEED = int(os.environ.get("SOAK_SEED", 1))
NODES = ["node2", "node3", "node4", "node5"]  # node1 holds the control plane.
OUTAGE_SECONDS, CALM_SECONDS = (5, 100), (15, 45)  # Kubernetes misses a node after 50 s.

# Unlike DDP, it goes on saving when it is cut off, so only the fence can stop it. Its saves are pickles, since
# the last save of a writer that was killed is trusted only if its format can be checked.
COUNT_ALONE = r"""
[ $TRAINING_ROLE = chief ] || idle
cd /checkpoints
note() { echo $TRAINING_ATTEMPT $1 $2 >>.journal; }
step=$(tr -dc 0-9 <"${TRAINING_RESUME_FROM:-/dev/null}") || exit 1
note began $((step))
while [ $((step += 1)) -le 400 ]; do
  echo "step $step/400 loss 0.5"
  note step $step
  [ $((step % 10)) = 0 ] && printf '\200\002]I%d\na.' $step >step-$step.pkl && note saved $step &&
    rm -f step-$((step - 20)).pkl
  sleep 0.5
done
note result $step
"""


def on_nodes(*nodes):
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": nodes}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"spec": {"affinity": {"nodeAffinity": required}}}


def ddp(namespace, pause=0.3, **spec):
    command = ["python", "ddp_journal.py", str(pause)]
    return training_job(namespace, command, workers=2, template=on_nodes(*NODES), **spec)


def counter(namespace, nodes=NODES, **spec):
    folder, template = namespace.claim() / "job", merge(busybox_template(COUNT_ALONE), on_nodes(*nodes))
    spec |= {"roles": {"chief": {}, "worker": {}}, "checkpoint": {"claimName": "checkpoints"}}
    return namespace.run(template=template, **spec), folder


QUICK = {"stalls": "Quick"}
KINDS = {
    "DDP": ddp,
    "DDP with a spare": lambda namespace: ddp(namespace, recovery=QUICK, roles={"worker": {"spares": 1}}),
    "counter": counter,
    "counter in new pods": lambda namespace: counter(namespace, recovery={"restartMode": "NewPods"}),
    "bystander": lambda namespace: counter(namespace, nodes=["node1"]),
}


def journal(folder):
    return [line.split() for line in (folder / ".journal").read_text().splitlines()]


def results(folder):
    return {value for _, event, value in journal(folder) if event == "result"}


def assert_promises_held(job, folder, result):
    status, entries, story = job.status(), journal(folder), job.namespace.describe()
    assert (status["phase"], results(folder)) == ("Succeeded", result), story
    attempts = [int(attempt) for attempt, _, _ in entries]
    assert attempts == sorted(attempts), f"two attempts ran at once\n{story}"
    saved = {}
    for attempt, event, value in entries:
        if event == "saved":
            saved[attempt] = int(value)
        elif event == "began":
            earlier = [step for other, step in saved.items() if other != attempt]
            assert int(value) >= max(earlier, default=0), f"attempt {attempt} lost a save\n{story}"


class Soak:
    def __init__(self, cluster):
        self.cluster, self.operator, self.random = cluster, Operator(cluster), random.Random(SEED)
        job, folder = ddp(Namespace.create(cluster), pause=0)
        job.wait_phase("Succeeded", TRAINING_TIMEOUT)
        self.weights = results(folder)
        self.running = {kind: start(Namespace.create(cluster)) for kind, start in KINDS.items()}
        self.finished, self.blows = [], collections.Counter()

    def collect(self, replace=True):
        for kind, (job, folder) in list(self.running.items()):
            if job.phase() in FINAL_PHASES:
                assert_promises_held(job, folder, self.weights if "DDP" in kind else {"401"})
                assert kind != "bystander" or job.status()["attempt"] == 1, job.namespace.describe()
                self.finished.append(job)
                del self.running[kind]
                if replace:
                    self.running[kind] = KINDS[kind](Namespace.create(self.cluster))
        return not self.running

    def go_on_for(self, seconds):
        due = time.monotonic() + self.random.uniform(*seconds)
        while time.monotonic() < due:
            self.collect()
            time.sleep(1)

    def busy_node(self):
        used = [pod.node for job, _ in self.running.values() for pod in job.live_pods() if pod.node in NODES]
        return self.random.choice(used or NODES)

    def outage(self, begin, end):
        node = self.busy_node()
        begin(node)
        half = [seconds / 2 for seconds in OUTAGE_SECONDS]
        self.go_on_for(half)
        if self.random.random() < 0.5:
            self.strike(self.kill_controller)
        self.go_on_for(half)
        end(node)

    def cut_power(self):
        self.outage(self.cluster.node_kill, self.cluster.node_up)

    def cut_cable(self):
        self.outage(self.cluster.node_cut, self.cluster.node_mend)

    def drain(self):
        node = self.busy_node()
        self.cluster.kubectl("drain", node, "--delete-emptydir-data", "--timeout=120s")
        self.cluster.kubectl("uncordon", node)

    def kill_controller(self):
        leader = self.operator.leader()
        leader.signal("KILL")
        leader.delete()  # Or the kubelet would wait longer after each kill.

    def strike(self, blow):
        print(time.strftime("%T"), blow.__name__, flush=True)
        self.blows[blow.__name__] += 1
        blow()

    def run(self):
        kinds, due = [self.cut_power, self.drain, self.cut_cable, self.kill_controller], time.monotonic() + SECONDS
        for blow in itertools.cycle(kinds):
            self.go_on_for(CALM_SECONDS)
            self.strike(blow)
            if time.monotonic() > due and len(self.blows) == len(kinds):
                return


@pytest.mark.long
@pytest.mark.heavy
def test_every_promise_holds_while_nodes_and_controllers_fail(spare_cluster):
    cluster = spare_cluster("--nodes", str(len(NODES) + 1))
    cluster.deploy()
    soak = Soak(cluster)

    soak.run()

    wait_until(lambda: soak.collect(replace=False), "the last jobs to finish", timeout=2 * TRAINING_TIMEOUT, poll=1)
    for job in soak.finished:
        job.wait_no_live_pods()
    causes = collections.Counter(cause for job in soak.finished for cause in job.causes())
    print(f"{len(soak.finished)} jobs finished; blows: {dict(soak.blows)}; failures: {dict(causes)}")
    assert causes["Preempted"]
