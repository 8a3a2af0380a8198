"""What of a job must come through when another version of the controller takes it over."""

import re

# What a job that trains changes by itself.
MOVING = ("progress", "progressSummary", "checkpoint", "previousCheckpoint")
# A version may say these in its own way. Whether it understood them shows in what it does next.
RESTATED = ("attemptState", "conditions", "observedGeneration")
# What earlier releases kept beside the fields for users, and is now in `records`. A unit test follows each field.
MOVED = re.compile(r"\.(recovery|saves|goodput|notices|active\w+|size\.first|spares\.(?!desired|ready)\w+)\b")
A_YEAR = 365 * 24 * 3600


def leaves(value, path=""):
    """Such as {".failures.0.cause": "Transient"}."""
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for key, child in children for where, leaf in leaves(child, f"{path}.{key}").items()}


def rewritten_status(job):
    """Returns the status once the running controller has read it and written it back. A harmless edit prompts that."""
    ttl = job.get()["spec"].get("ttlSecondsAfterFinished", A_YEAR) + 1
    generation = job.patch(ttlSecondsAfterFinished=ttl)["metadata"]["generation"]
    return job.wait_status(lambda s: s["observedGeneration"] == generation, "the status to be stored anew")


def assert_whole(before, after, training=False):
    """Every value of the status before is in the status after, which may have more."""

    def facts(status):
        kept = {key: value for key, value in status.items() if key not in (*RESTATED, *(MOVING if training else ()))}
        return leaves({**kept, "conditions": {each["type"]: each["status"] for each in status["conditions"]}})

    old, new = facts(before), facts(after)
    old = {path: value for path, value in old.items() if not MOVED.match(path)}
    assert {path: new.get(path) for path in old} == old
    restarts = [each.get("recovery", {}).get("restartsByCause") for each in (before, after["records"])]
    assert restarts[0] == restarts[1]
    for key in ("progress", "checkpoint") if training else ():
        assert after[key]["step"] >= before[key]["step"]


def pod_states(job):
    """Differs once a pod has been added, deleted or started again."""
    return {
        pod.uid: (pod.name, pod.phase, pod.deleting, [each["restartCount"] for each in pod.status["containerStatuses"]])
        for pod in job.pods()
    }


def unreadable(namespace):
    return [event["message"] for event in namespace.events("reason=Unreadable")]
