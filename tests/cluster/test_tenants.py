"""One job's abuse of the operator, beside a job that behaves."""

import contextlib
import copy
import functools
import http.client
import itertools
import json
import socket
import threading
import time
from collections import Counter

from harness import Namespace, holds_for, wait_until

MEMORY_LIMIT_MIB = 160


def started(namespace, name, replicas=1):
    job = namespace.run(name=name, roles={"worker": {"replicas": replicas}})
    return job, [pod.request_token() for pod in job.wait_pods(replicas, "Pending").values()]


def from_address(source):
    return functools.partial(socket.create_connection, source_address=(source, 0))


def assert_served(controller, namespace, name):
    """A new job gets its pods, and its first checkpoint is taken at the first try."""
    job, (token,) = started(namespace, name)
    assert controller.report(job, token, {"checkpoint": {"path": "/c/1"}}).status == 200
    assert controller.memory_mib("VmHWM") < MEMORY_LIMIT_MIB


@contextlib.contextmanager
def flood(controller, job, requests):
    """Posts the (token, body) pairs on several connections until the block ends, and yields a count of the answers."""
    answers, over = Counter(), threading.Event()

    def post():
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", controller.report_port)) as connection:
            while not over.is_set():
                token, body = next(requests)
                connection.request("POST", job.report_path, json.dumps(body), {"Authorization": f"Bearer {token}"})
                response = connection.getresponse()
                response.read()
                answers[response.status] += 1

    threads = [threading.Thread(target=post) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        wait_until(lambda: answers.total() > 2000, "the flood to be under way")
        yield answers
    finally:
        over.set()
        for thread in threads:
            thread.join()


def sent(controller, method):
    series = controller.metrics().series("trainingjob_controller_api_requests_total")
    return sum(count for labels, count in series if labels["method"] == method)


def test_floods_of_reports_and_of_bad_tokens_stay_with_their_job(api_namespace, local_controller):
    controller = local_controller
    job, tokens = started(api_namespace, "noisy", replicas=50)

    def forged(number):
        return f"{tokens[number % len(tokens)].rpartition('.')[0]}.{number:08}", {}

    assert controller.report(job, tokens[0], {}).status == 200
    before, began = sent(controller, "POST"), time.monotonic()
    with flood(controller, job, map(forged, itertools.count())) as answers:
        assert_served(controller, api_namespace, "first")
        assert controller.report(job, tokens[0], {"step": 1}).status == 200
    assert set(answers) == {401, 429}
    # The burst, one a second, and the other job's own few creates.
    assert sent(controller, "POST") - before < 100 + (time.monotonic() - began) + 10

    def checkpoint(step):
        return tokens[0], {"checkpoint": {"path": f"/c/{step}", "step": step}}

    before, began = sent(controller, "PUT"), time.monotonic()
    with flood(controller, job, map(checkpoint, itertools.count())) as answers:
        assert_served(controller, api_namespace, "second")
    assert set(answers) == {200, 429}
    assert sent(controller, "PUT") - before < 50 + 10 * (time.monotonic() - began) + 10


def test_the_progress_of_many_jobs_is_stored_in_turns(api_namespace, local_controller):
    jobs = [started(api_namespace, f"job-{number}") for number in range(40)]
    for job, (token,) in jobs:
        assert local_controller.report(job, token, {}).status == 200
    for job, _ in jobs:
        job.wait_status(lambda status: status["records"]["attempt"]["pods"]["allCreated"])
    before, began = sent(local_controller, "PUT"), time.monotonic()
    for job, (token,) in jobs:
        assert local_controller.report(job, token, {"step": 7}).status == 200

    def all_written():
        written = sent(local_controller, "PUT") - before
        assert written <= 3 + 25 * (time.monotonic() - began)
        return written >= len(jobs)

    wait_until(all_written, "a write for each job")
    for job, _ in jobs:
        job.wait_status(lambda status: status.get("progress", {}).get("step") == 7)


def test_slow_connections_crowd_out_only_their_own_client(api_namespace, local_controller):
    job, (token,) = started(api_namespace, "job")
    address = ("127.0.0.1", local_controller.report_port)
    with contextlib.ExitStack() as held:
        oldest = held.enter_context(socket.create_connection(address))
        for _ in range(1500):
            slow = held.enter_context(from_address("127.0.0.2")(address))
            slow.sendall(b"POST / HTTP/1.1\r\nContent-Length: 65000\r\n\r\n" + b" " * 64000)
        assert_served(local_controller, api_namespace, "other")
        assert local_controller.report(job, token, {"step": 1}, connect=lambda *_: oldest).status == 200


def test_costly_log_patterns_hold_up_no_other_job(api_namespace, local_controller):
    rules = [{"logPattern": "[a-z]{1000}" * 25 + "!", "action": "Fail"}] * 32
    roles = {"chief": {}, "worker": {"replicas": 20, "onFailure": "RestartReplica"}}
    job = api_namespace.run(name="costly", roles=roles, recovery={"rules": rules})
    for pod in job.wait_pods(21, "Pending").values():
        if "worker" in pod.name:
            pod.set_status(exit_code=1, message="x" * 4000)
    wait_until(job.causes, "the first failure to be judged")
    assert_served(local_controller, api_namespace, "other")
    assert len(job.status()["records"]["attempt"]["pods"]["replacements"]) < 20


def test_a_flood_of_scrapes_holds_up_neither_a_job_nor_its_metrics(api_namespace, local_controller):
    started(api_namespace, "job")
    with contextlib.ExitStack() as held:
        for _ in range(60):
            slow = held.enter_context(from_address("127.0.0.2")(("127.0.0.1", local_controller.metrics_port)))
            slow.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 1000)
        assert_served(local_controller, api_namespace, "other")
        wait_until(lambda: len(local_controller.metrics().series("trainingjob_gpus")) == 2, "both jobs' series")


def test_a_job_of_ten_thousand_holds_up_no_other(api_namespace, local_controller):
    big = api_namespace.run(name="big", roles={"worker": {"replicas": 10000}})
    wait_until(lambda: sent(local_controller, "POST") > 100, "its creates to be under way")
    assert_served(local_controller, api_namespace, "small")
    assert "allCreated" not in big.status()["records"]["attempt"]["pods"]


def test_a_pod_with_forged_labels_neither_speaks_for_a_job_nor_fails_it(api_namespace, local_controller):
    elsewhere = Namespace.create(api_namespace.cluster)
    local_controller.stop()
    local_controller.command.append(f"--watch-namespace={elsewhere.name}")
    local_controller.start()
    job, _ = started(api_namespace, "victim")
    (real,) = job.pods()
    metadata = {key: copy.deepcopy(real.metadata[key]) for key in ("name", "labels", "annotations", "ownerReferences")}
    forgeries = [
        # Another tenant can copy everything but the namespace.
        (elsewhere, metadata),
        (api_namespace, {**metadata, "name": "unowned", "ownerReferences": []}),
        (api_namespace, {**metadata, "name": "misnamed"}),
    ]
    for (namespace, forged), exit_code in zip(forgeries, (0, 1, 0), strict=True):
        namespace.cluster.api.create(f"{namespace.path}/pods", {"metadata": forged, "spec": real.spec})
        (pod,) = (pod for pod in namespace.pods() if pod.name == forged["name"])
        assert local_controller.report(job, pod.request_token(), {"checkpoint": {"path": "/bad"}}).status == 403
        pod.set_status(exit_code=exit_code)

    holds_for(2, lambda: job.phase() == "Pending" and not job.causes(), "the job being untouched")
    job.patch(suspend=True)
    real.wait_gone()
    assert {pod.name for pod in api_namespace.pods()} == {"unowned", "misnamed"}
