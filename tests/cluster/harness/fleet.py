"""Many jobs on a bare API server. It plays their user, their kubelets and the garbage collector, and it holds the
controller to its promises by what it knows to have happened."""

import collections
import contextlib
import random

from .api import ApiError
from .job import FINAL_PHASES, Job
from .specs import busybox_job, busybox_template

REPLICAS = 3
BLIP = "BrokenPipeError: [Errno 32] Broken pipe\n"
DEEDS = {"save": 4, "crash": 2, "delete a pod": 2, "finish": 3, "delete the job": 1, "nothing": 12}
OUTCOMES = ("have a save acknowledged", "see a job through")
MOST_FAILURES = 3


@contextlib.contextmanager
def unless_gone():
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise


class Story:
    """What has really happened to one job."""

    def __init__(self, namespace, name):
        self.job = Job(namespace, name)
        spec = {"roles": {"worker": {"replicas": REPLICAS}}, "template": busybox_template(nodeName="nowhere")}
        self.uid = self.job.api.create(namespace.jobs_path, busybox_job(name=name, **spec))["metadata"]["uid"]
        self.names = set()
        self.attempts = {}  # of each pod, by its UID
        self.ended_at = {}  # the resource version, by the pod's UID
        self.harmed = []  # one pod's name for each failure
        self.harmed_attempt = 0
        self.step = self.acknowledged = 0
        self.chief_finished = self.finished = False

    def check_new_pod(self, pod):
        """Nobody else changes a pod before its kubelet does, so its version is still that of its creation."""
        assert not self.finished, f"{pod} runs a finished job again"
        assert pod.name not in self.names, f"the name of {pod} was used before"
        for uid, attempt in self.attempts.items():
            over = self.ended_at.get(uid, pod.version) < pod.version
            assert attempt == pod.attempt or over, f"{pod} was created while attempt {attempt} was live"
        assert pod.attempt <= len(self.harmed) + 1, f"{pod} replaces a healthy attempt"
        variables = {entry["name"]: entry.get("value", "") for entry in pod.spec["containers"][0]["env"]}
        resumes_from = int(variables["TRAINING_RESUME_FROM"].rpartition("/")[2] or 0)
        assert resumes_from >= self.acknowledged, f"{pod} resumes from before step {self.acknowledged}"
        self.names.add(pod.name)
        self.attempts[pod.uid] = pod.attempt

    def check_status(self, status):
        what = f"{self.job.name}: {status}"
        blamed = [failure["pod"] for failure in status.get("failures", [])]
        assert blamed == self.harmed[: len(blamed)], f"the failures were {self.harmed}, but {what}"
        assert status.get("restarts", 0) <= len(blamed), what
        assert status.get("checkpoint", {}).get("step", 0) >= self.acknowledged, f"a checkpoint was lost by {what}"
        assert not self.finished or status["phase"] in FINAL_PHASES, f"it runs again: {what}"
        if status.get("phase") in FINAL_PHASES:
            assert status["phase"] == "Succeeded" and self.chief_finished, what
            assert status["restarts"] == len(self.harmed), what
            self.finished = True


class Fleet:
    def __init__(self, namespace, controller, size, seed):
        self.namespace, self.controller = namespace, controller
        self.random = random.Random(seed)
        self.stories = {f"job{number}": Story(namespace, f"job{number}") for number in range(size)}
        self.deeds = collections.Counter()
        self.winding_up = False  # Jobs only finish, and none is added.

    def tick(self):
        """Returns whether anything still runs, or has yet to."""
        api = self.namespace.cluster.api
        statuses = {job["metadata"]["uid"]: job.get("status", {}) for job in api.list(self.namespace.jobs_path)}
        pods = collections.defaultdict(list)
        for pod in self.namespace.pods():
            pods[pod.metadata["ownerReferences"][0]["uid"]].append(pod)
        busy = any(pod.live for own in pods.values() for pod in own)
        for story in list(self.stories.values()):
            own = pods.pop(story.uid, [])
            self._play_kubelet(story, own)
            story.check_status(statuses[story.uid])
            self._meddle(story, statuses[story.uid], own)
            busy |= not story.finished
        self._collect_garbage([pod for orphans in pods.values() for pod in orphans])
        return busy

    def _play_kubelet(self, story, pods):
        for pod in sorted(pods, key=lambda pod: pod.version):
            if pod.uid not in story.attempts:
                story.check_new_pod(pod)
            if pod.deleting and pod.live:
                stoppable = story.chief_finished or pod.attempt <= story.harmed_attempt
                assert stoppable, f"{pod} was stopped, though nothing was wrong"
                if self.random.random() < 0.6:
                    # A script may well exit 0 when it is told to stop.
                    story.ended_at[pod.uid] = pod.set_status(self.random.choice([0, 143])).version
            elif pod.deleting:
                with unless_gone():
                    pod.delete(grace_seconds=0)
            elif pod.phase == "Pending":
                pod.set_status()

    def _meddle(self, story, status, pods):
        if story.finished:
            if not any(pod.live for pod in pods) and not self.winding_up:
                self._after_finishing(story, pods)
            return
        running = [pod for pod in pods if pod.phase == "Running" and pod.attempt > story.harmed_attempt]
        if status.get("phase") != "Running" or len(running) < REPLICAS or story.chief_finished:
            return
        chief = next(pod for pod in running if pod.replica == "worker-0")
        deed = self.random.choices(list(DEEDS), DEEDS.values())[0]
        if self.winding_up or (len(story.harmed) == MOST_FAILURES and deed != "nothing"):
            deed = "finish"
        self.deeds[deed] += 1
        if deed == "save":
            self._save(story, chief)
        elif deed == "finish":
            story.chief_finished = True
            chief.set_status(0)
        elif deed == "delete the job":
            self._apply_anew(story)
        elif deed != "nothing":
            victim = self.random.choice(running)
            story.harmed.append(victim.name)
            story.harmed_attempt = victim.attempt
            if deed == "crash":
                story.ended_at[victim.uid] = victim.set_status(1, BLIP).version
            else:
                victim.delete()

    def _save(self, story, chief):
        story.step += 1
        body = {"checkpoint": {"path": f"/saves/{story.step}", "step": story.step}}
        with contextlib.suppress(OSError):  # The controller may be down, or slower than the fleet can wait.
            if self.controller.report(story.job, chief.request_token(), body, timeout=0.5).status == 200:
                story.acknowledged = story.step
                self.deeds["have a save acknowledged"] += 1

    def _after_finishing(self, story, pods):
        """First its pods go, which must not bring it back, and after a while it makes room for another."""
        for pod in pods:
            with unless_gone():
                pod.delete(grace_seconds=0)
        if not pods and self.random.random() < 0.5:
            self.deeds["see a job through"] += 1
            self._apply_anew(story)

    def _apply_anew(self, story):
        story.job.delete()
        self.stories[story.job.name] = Story(self.namespace, story.job.name)

    def _collect_garbage(self, orphans):
        for pod in orphans:
            with unless_gone():
                pod.delete(grace_seconds=0)
        if self.random.random() < 0.1:
            owners = {story.uid for story in self.stories.values()}
            for service in self.namespace.services():
                if service["metadata"]["ownerReferences"][0]["uid"] not in owners:
                    self.namespace.cluster.api.delete(f"{self.namespace.path}/services/{service['metadata']['name']}")
