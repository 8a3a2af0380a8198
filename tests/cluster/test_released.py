"""The controller takes over what a release really stored and sent. scripts/upgrade-test does the same live."""

import json
from datetime import datetime

import pytest
import yaml

from harness import LocalController, Namespace, holds_for, scripts, stored, wait_until
from harness.recording import FOLDER, Recording

pytestmark = pytest.mark.parametrize("release", sorted(folder.name for folder in FOLDER.iterdir()))


@pytest.fixture
def controller(unwatched_namespace, tmp_path):
    """Not yet started, so that it never sees a job with only some of its pods planted."""
    stopped = LocalController.of(unwatched_namespace, tmp_path / "controller.log", "--supervisor-image=supervisor")
    yield stopped
    stopped.__exit__()


@pytest.fixture
def take_over(unwatched_namespace, controller, release):
    """Returns the recording of that name, once the controller has stored its status anew and harmed nothing."""

    def start(name, age=0):
        recording = Recording(unwatched_namespace, release, name, age)
        job = recording.job
        assert job.status() == recording.status, "the CRD has dropped or changed a field"
        pods = stored.pod_states(job)
        controller.start()
        stored.assert_whole(recording.status, stored.rewritten_status(job))
        assert stored.pod_states(job) == pods
        return recording

    yield start
    assert not stored.unreadable(unwatched_namespace)


def end(pod, status):
    pod.cluster.api.patch(f"{pod.path}/status", {"status": status})


def assert_resumes(job, before, path, new_causes=()):
    """Returns the pods of the attempt after that status."""
    workers = job.get()["spec"]["roles"]["worker"]["replicas"]
    pods = job.wait_pods(workers, "Pending", attempt=before["attempt"] + 1).values()
    for pod in pods:
        assert {"name": "TRAINING_RESUME_FROM", "value": path} in pod.spec["containers"][0]["env"]
    assert job.causes() == [*(failure["cause"] for failure in before.get("failures", [])), *new_causes]
    assert job.status()["restarts"] == len(job.causes())
    return pods


def test_pods_of_that_release_run_on_and_their_job_resumes_after_a_crash(take_over, controller):
    recording = take_over("running")
    job = recording.job
    pods = job.wait_pods(2)
    tokens = {replica: pod.request_token() for replica, pod in pods.items()}

    # The rest were polls for a directive.
    for report in (each for each in recording.reports if "order" not in json.loads(each["body"])):
        answer = controller.report(job, tokens[report["from"]], report["body"])
        assert (answer.status, json.loads(answer.text).get("ignored", [])) == (200, []), report

    sent = [json.loads(report["body"]) for report in recording.reports if report["from"] == "worker-0"]
    step = max(body.get("step", 0) for body in sent)
    path = [body["checkpoint"]["path"] for body in sent if "checkpoint" in body][-1]
    assert job.status()["checkpoint"]["path"] == path != recording.status["checkpoint"]["path"]
    job.wait_status(lambda s: s["progress"]["step"] == step, f"step {step}")
    assert (job.phase(), job.condition("Supervised")["reason"]) == ("Running", "OtherRelease")

    end(pods["worker-0"], recording.ends["worker-0"])
    wait_until(lambda: pods["worker-1"].refreshed().deleting, "the peer to be stopped")
    end(pods["worker-1"], recording.ends["worker-1"])

    assert_resumes(job, recording.status, path, ["Transient"])
    (failure,) = job.status()["failures"]
    assert (failure["replica"], failure["message"]) == ("worker-0", "BrokenPipeError: [Errno 32] Broken pipe")


def test_a_job_caught_in_a_restart_waits_for_its_last_pod_and_resumes(take_over):
    recording = take_over("restarting")
    (lingering,) = recording.job.live_pods()

    lingering.set_status(exit_code=143)

    assert_resumes(recording.job, recording.status, recording.status["checkpoint"]["path"])


def test_a_job_that_backs_off_serves_out_its_time_and_resumes(take_over):
    recording = take_over("backing-off", age=10)
    due = datetime.fromisoformat(recording.status["attemptState"]["nextStartTime"]).replace(microsecond=0)

    (pod,) = assert_resumes(recording.job, recording.status, recording.status["checkpoint"]["path"])

    assert datetime.fromisoformat(pod.metadata["creationTimestamp"]) >= due


def test_a_suspended_job_resumes(take_over):
    recording = take_over("suspended")

    recording.job.patch(suspend=False)

    assert_resumes(recording.job, recording.status, recording.status["checkpoint"]["path"])


@pytest.mark.parametrize("name", ["succeeded", "failed"])
def test_a_finished_job_stays_finished_until_its_time_to_live_is_over(take_over, name):
    job = take_over(name).job
    assert job.phase().lower() == name

    job.patch(ttlSecondsAfterFinished=0)

    job.wait_gone()


def test_under_a_crd_that_lacks_the_records_nothing_is_lost(private_api_cluster, tmp_path, release):
    crd = yaml.safe_load((scripts.ROOT / "crds/trainingjobs.yaml").read_text())
    status = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
    del status["x-kubernetes-preserve-unknown-fields"], status["properties"]["records"]
    namespace = Namespace.create(private_api_cluster)
    job = Recording(namespace, release, "running").job
    for key in job.status().keys() - status["properties"].keys():
        status["properties"][key] = {"x-kubernetes-preserve-unknown-fields": True}
    private_api_cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=json.dumps(crd))
    before = job.status(), stored.pod_states(job)

    with LocalController.of(namespace, tmp_path / "controller.log", "--supervisor-image=supervisor") as controller:
        job.patch(ttlSecondsAfterFinished=stored.A_YEAR)
        wait_until(lambda: "is the CRD older" in (tmp_path / "controller.log").read_text(), "the complaint")
        holds_for(2, lambda: (job.status(), stored.pod_states(job)) == before, "the job, untouched")
        assert controller.stop() == 0
