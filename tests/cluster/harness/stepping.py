"""A busybox job that takes steps and saves, and whose replicas do what a test tells them."""

from .job import Job
from .specs import busybox_template, spread
from .waiting import wait_until

TRAIN = """
save() { report "{\\"checkpoint\\": {\\"path\\": \\"/saves/step-$1\\", \\"step\\": $1}}"; }
echo "run $TRAINING_ATTEMPT from [$TRAINING_RESUME_FROM]"
step=${TRAINING_RESUME_FROM##*-}
while :; do
  if [ -e /tmp/order ]; then order=$(cat /tmp/order); rm /tmp/order; eval "$order"; fi
  step=$((step + 1))
  echo "step $step/100000 loss 0.5"
  if [ $TRAINING_ROLE = chief ] && [ $((step % 4)) = 0 ]; then save $step; fi
  sleep 0.5
done
"""


class SteppingJob(Job):
    """A chief and two workers, each on a node of its own. It has trained and saved when the constructor returns."""

    def __init__(self, namespace, script=TRAIN, recovery=None, start=None, **fields):
        """Keywords are fields of the job's spec or else of the pod's. start(manifest) applies it in another way."""
        spec = {key: fields.pop(key) for key in ("sharedMemory", "scheduling") if key in fields}
        spec["template"] = spread(busybox_template(script, **fields))
        spec["roles"] = {"chief": {}, "worker": {"replicas": 2}}
        spec["recovery"] = recovery or {}
        super().__init__(namespace, (start or namespace.run)(**spec).name)
        self._wait_trained(1)
        self.first_pods = self.current_pods()
        # The chief can save while a worker still waits for the chief's name to reach DNS.
        for pod in self.first_pods.values():
            pod.wait_log("run 1 from")

    def current_pods(self):
        return self.wait_pods(3)

    def have(self, replica, shell_code):
        """The replica's script runs that code before its next step."""
        self.current_pods()[replica].release("order", shell_code)

    def _wait_trained(self, attempt):
        def trained(status):
            assert status["attempt"] <= attempt and status["phase"] != "Failed", status
            return status["checkpoint"]["attempt"] == attempt and status["records"]["attempt"]["run"]["trained"]

        return self.wait_status(trained, f"attempt {attempt} to train and save", timeout=120)

    def wait_resumed(self, attempt):
        """Checks that every replica runs that attempt, from one checkpoint. Returns those that have changed pods."""
        saved = self._wait_trained(attempt)["records"]["attempt"]["run"]["resumeFrom"]
        assert saved
        pods = self.current_pods()
        for pod in pods.values():
            pod.wait_log(f"run {attempt} from [{saved}]")
        wait_until(lambda: len(self.live_pods()) == len(pods), "the replaced pods to stop")
        return {replica for replica, pod in pods.items() if pod.uid != self.first_pods[replica].uid}
