"""Jobs that compete for room under the default scheduler."""

import pytest

from harness import busybox_template, wait_until


@pytest.fixture
def set_room(namespace):
    """Returns the name of a resource that only this test uses, and a function that gives the node so much of it."""
    resource = f"lab.test/{namespace.name}"

    def set_amount(amount):
        room = {resource: amount and str(amount)}
        namespace.cluster.api.patch("/api/v1/nodes/node1/status", {"status": {"capacity": room, "allocatable": room}})

    yield resource, set_amount
    set_amount(None)


def test_two_jobs_that_each_hold_half_of_what_they_need_both_finish(namespace, set_room):
    resource, set_amount = set_room
    # A chief finishes once its worker runs.
    script = 'if [ $TRAINING_ROLE = worker ]; then idle; fi; until ping -c1 -W1 "worker-0-a$TRAINING_ATTEMPT.$DOMAIN"'
    template = busybox_template(f"DOMAIN=${{TRAINING_CHIEF_HOST#*.}}; {script}; do sleep 1; done")
    jobs = []
    # The worker needs two and the chief one, so with this much room each job gets only its chief placed.
    for name in ("first", "second"):
        set_amount(len(jobs) + 1)
        job = namespace.run(
            name=name,
            template=template,
            gpuResource=resource,
            roles={"chief": {"gpus": 1}, "worker": {"gpus": 2}},
            scheduling={"startTimeoutSeconds": 15},
            recovery={"maxRestarts": 0},
        )
        wait_until(lambda job=job: any("nodeName" in pod.spec for pod in job.pods(role="chief")), "a placed chief")
        jobs.append(job)
    # Enough for either job alone, and for neither beside the other's chief.
    set_amount(3)

    statuses = [job.wait_phase("Succeeded", timeout=240) for job in jobs]
    assert [status["restarts"] for status in statuses] == [0, 0]
    assert any(event["reason"] == "NodesGivenBack" for job in jobs for event in job.events())
