"""Jobs that are wrong, or that cannot start."""

import pytest
import yaml

from harness import Job, busybox_job, busybox_template, scripts

WRONG_SPECS = [
    ({"roles": {"ps": {}}}, "spec.roles", "needs a chief or a worker"),
    ({"roles": {"worker": {"replicas": 0}}}, "spec.roles", "needs a chief or a worker"),
    ({"roles": {"worker": {"replicas": -1}}}, "spec.roles.worker.replicas", "greater than or equal to 0"),
    ({"roles": {"chief": {"replicas": 2}}}, "spec.roles.chief.replicas", "less than or equal to 1"),
    ({"roles": {"master": {}}}, "spec.roles.master", "unknown field"),
    ({"roles": {"worker": {"replicas": 9000}, "ps": {"replicas": 1001}}}, "spec.roles", "10,000"),
    ({"roles": {"worker": {"replicas": 1001}}, "framework": "TensorFlow"}, "spec.roles", "1,000"),
    ({"roles": {"chief": {"onFailure": "RestartReplica"}}}, "spec.roles.chief.onFailure", "cannot restart alone"),
    ({"roles": {"worker": {"onFailure": "RestartReplica"}}}, "spec.roles.worker.onFailure", "worker 0 is the chief"),
    (
        {"roles": {"chief": {}, "worker": {"onFailure": "RestartReplica"}}, "framework": "JAX"},
        "spec.roles.worker.onFailure",
        "cannot rejoin",
    ),
    ({"framework": "MXNet"}, "spec.roles.chief", "scheduler"),
    ({"framework": "Pytorch"}, "spec.framework", '"PyTorch"'),
    ({"template": None}, "spec.roles.worker.template", "give a pod template"),
    ({"template": {"spec": {"containers": []}}}, "spec.template.spec.containers", "at least 1"),
    ({"template": {"spec": {"containers": [{"name": "a"}]}}}, "containers[0].image", "Required"),
    ({"sharedMemory": {"size": "8GB"}}, "spec.sharedMemory.size", "such as 8Gi"),
    ({"sharedMemory": {"size": 8}}, "spec.sharedMemory.size", "such as 8Gi"),
    ({"sharedMemory": {"size": "2Gi", "max": "1Gi"}}, "spec.sharedMemory.max", "at least the size"),
    ({"recovery": {"rules": [{"exitCodes": [1]}]}}, "spec.recovery.rules[0].action", "Required"),
    ({"checkpoint": {"dir": "saves"}}, "spec.checkpoint.dir", "must be an absolute path such as /output"),
    ({"checkpoint": {"dir": "s3://bucket", "claimName": "c"}}, "spec.checkpoint.dir", "absolute path"),
    ({"checkpoint": {"claimName": "c", "subPath": "../other"}}, "spec.checkpoint.subPath", "without '..'"),
    ({"checkpoint": {"claimName": "My Data"}}, "spec.checkpoint.claimName", "small letters"),
    (
        {"template": busybox_template("", {"command": ["train", "--lr", 1e-3]})},
        "spec.template.spec.containers[main].command",
        "quotes",
    ),
    ({"template": busybox_template("", {"args": "--lr 1"})}, "containers[main].args", "as a list"),
    ({"template": busybox_template("", {"env": [{"name": "A", "value": True}]})}, "env[A].value", "quotes"),
    ({"template": busybox_template(initContainers=[{"name": "i", "args": [1]}])}, "initContainers[i].args", "quotes"),
    ({"template": busybox_template(nodeSelector={"gpu": True})}, "nodeSelector.gpu", "quotes"),
    ({"template": busybox_template() | {"metadata": {"labels": {"seed": 1}}}}, "labels.seed", "quotes"),
    ({"roles": {"worker": {"template": busybox_template("", {"args": [1]})}}}, "spec.roles.worker.template", "quotes"),
    ({"port": 70000}, "spec.port", "65535"),
    ({"name": "n" * 64}, "metadata.name", "63"),
]


def test_a_wrong_spec_is_refused_with_the_fields_name(namespace):
    for fields, field, words in WRONG_SPECS:
        refusal = namespace.refusal(busybox_job(**fields))
        assert field in refusal and words in refusal, fields
    typed = yaml.safe_dump(busybox_job(template=busybox_template("", {"args": ["RATE"]}))).replace("RATE", "1e-3")
    assert "containers[main].args" in namespace.refusal(typed)
    # Helm renders an empty value as a null.
    empty = busybox_template("true", {"args": None, "env": [{"name": "A", "value": None}]}, nodeSelector=None)
    namespace.kubectl("create", "-f", "-", stdin=yaml.safe_dump(busybox_job(template=empty)))
    Job(namespace, "job").wait_phase("Succeeded")


def test_every_field_is_described_and_what_users_write_is_bounded(namespace):
    def check(path, schema):
        bound = {"string": "maxLength", "array": "maxItems"}.get(schema.get("type"))
        assert bound is None or bound in schema or path.startswith("status"), path
        for name, field in schema.get("properties", {}).items():
            assert field.get("description"), f"{path}.{name}"
            check(f"{path}.{name}", field)
        for inner in ("items", "additionalProperties"):
            if inner in schema:
                check(path, schema[inner])

    crd = yaml.safe_load((scripts.ROOT / "crds/trainingjobs.yaml").read_text())
    for part in ("spec", "status"):
        check(part, crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][part])
    assert "GPUs for each replica" in namespace.kubectl("explain", "tj.spec.roles.worker.gpus")


@pytest.mark.parametrize(
    ("container", "words"),
    [
        ({"comand": ["true"]}, "comand"),
        ({"env": "A=1"}, "env must be a list"),
        ({"volumeMounts": [{"name": "nowhere", "mountPath": "/data"}]}, "nowhere"),
        ({"resources": {"limits": {"memory": "lots"}}}, "quantities must match"),
        ({"image": "Not An Image"}, "Not An Image"),
    ],
)
def test_a_template_that_can_never_be_valid_fails_its_job_alone(namespace, container, words):
    bad = namespace.run(name="bad", template=busybox_template(container=container))
    good = namespace.run("true", name="good")
    bad.wait_condition("Failed", reason="InvalidTemplate", message=words)
    good.wait_phase("Succeeded")
    bad.wait_no_live_pods()


def test_a_quota_shows_in_a_condition_until_it_is_lifted(namespace):
    namespace.quota("tight", {"pods": 1})
    job = namespace.run(roles={"worker": {"replicas": 2}})
    job.wait_condition("Running", "False", "CreateRefused", "exceeded quota: tight")
    assert job.phase() == "Pending"
    namespace.kubectl("delete", "resourcequota", "tight")
    assert job.wait_phase("Running")["attempt"] == 1


@pytest.mark.parametrize(
    ("fields", "reason", "words"),
    [
        ({"checkpoint": {"claimName": "absent"}}, "Unschedulable", 'persistentvolumeclaim "absent" not found'),
        ({"roles": {"worker": {"gpus": 9}}}, "Unschedulable", "Insufficient nvidia.com/gpu"),
        ({"template": busybox_template(container={"image": "localhost:1/absent:1"})}, "ImagePullFailed", "absent:1"),
    ],
)
def test_a_job_that_cannot_start_says_why(namespace, fields, reason, words):
    job = namespace.run(**fields)
    job.wait_condition("Running", "False", reason, words)
    assert job.phase() == "Pending"
    assert job.wait_event(reason)["type"] == "Warning"
