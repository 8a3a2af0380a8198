"""The report endpoint."""

import math

from harness import wait_until


def test_progress_shows_in_status_columns_and_metrics(namespace, operator):
    job = namespace.run()
    post = operator.reporter(job.wait_pod())
    assert post({"step": 1200, "totalSteps": 20000, "metrics": {"loss": 0.41}}).status == 200
    operator.wait_metric(job, "trainingjob_step", 1200)
    progress = job.wait_status(lambda s: s["progress"]["step"] == 1200 and s["phase"] == "Running")["progress"]
    assert (progress["percent"], progress["metrics"]) == (6, {"loss": "0.41"})
    columns = job.columns()
    del columns["AGE"]
    assert columns == {
        "NAME": "job",
        "PHASE": "Running",
        "REPLICAS": "1/1",
        "PROGRESS": "6% step 1200 loss 0.41",
        "RESTARTS": "0",
        "ATTENTION": "",
    }

    assert post(b'{"metrics": {"loss": NaN}}').status == 200
    wait_until(lambda: math.isnan(operator.metrics().of_job(job, "trainingjob_metric", name="loss")), "a NaN")
    job.wait_status(lambda s: s["progress"]["metrics"]["loss"] == "NaN")
    job.delete()
    wait_until(lambda: namespace.name not in operator.metrics().text, "the job's series to vanish")


def test_only_a_checkpoint_costs_a_write_of_its_own(namespace, operator):
    job = namespace.run()
    post = operator.reporter(job.wait_pod())
    job.wait_phase("Running")
    versions = set()
    for step in range(40):
        assert post({"step": step}).status == 200
        versions.add(job.get()["metadata"]["resourceVersion"])
    assert len(versions) <= 4
    for step in (40, 41):
        assert post({"checkpoint": {"path": f"/saves/{step}", "step": step}}).status == 200
        assert job.status()["checkpoint"]["path"] == f"/saves/{step}"


def test_a_follower_passes_reports_to_the_leader(namespace, operator):
    job = namespace.run()
    post = operator.reporter(job.wait_pod())
    (follower,) = operator.followers()
    assert post({"checkpoint": {"path": "/saves/1"}}, via=follower).status == 200
    assert job.status()["checkpoint"]["path"] == "/saves/1"
    assert post({"step": -1}, via=follower).status == 400
    assert namespace.name not in operator.metrics(follower).text


def test_a_bad_report_gets_the_right_refusal(namespace, operator):
    job, other = namespace.run(checkpoint={"dir": "/saves"}), namespace.run(name="other")
    pod = job.wait_pod()
    post, token = operator.reporter(pod), pod.report_token()
    api_token = pod.exec("cat /var/run/secrets/kubernetes.io/serviceaccount/token")
    cases = [
        (post(b"{"), 400, "JSON object"),
        (post({"step": "ten"}), 400, "step must be"),
        (post({"metrics": {"loss": [1]}}), 400, "metrics.loss"),
        (post({"checkpoint": {"step": 1}}), 400, "checkpoint.path"),
        (post({"checkpoint": {"path": "/saves/../etc"}}), 422, "under /saves"),
        (post(b" " * 1_000_000), 413, "65536 bytes"),
        (post({"step": 1}, token=None), 401, "bearer token"),
        (post({"step": 1}, token=api_token), 401, "bearer token"),
        (post({"step": 1}, token=token.rpartition(".")[0] + ".AAAA"), 401, "bearer token"),
        (post({"step": 1}, token=other.wait_pod().report_token()), 403, "pod of this job"),
        (post({"epoch": 1}), 200, '"ignored":["epoch"]'),
    ]
    assert [(r.status, words in r.text) for r, _, words in cases] == [(status, True) for _, status, _ in cases]
    assert operator.metrics().of_job(job, "trainingjob_step") is None

    refused = next(r for r in (post({"step": step}) for step in range(2000)) if r.status != 200)
    assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
    assert post({"checkpoint": {"path": "/saves/1", "step": 1}}).status == 200


def test_an_old_attempt_cannot_report(namespace, operator):
    job = namespace.run()
    pod = job.wait_pod()
    post = operator.reporter(pod)
    pod.exit(9)
    job.wait_pod(attempt=2)
    assert post({"checkpoint": {"path": "/saves/late", "step": 99}}).status == 409
    assert "checkpoint" not in job.status()
