"""Waiting for jobs from a script, from Python and from a workflow, with only the chart's role for users."""

import json
import re

import yaml

from harness import BUSYBOX, busybox_job, scripts

EXAMPLES = scripts.ROOT / "manifests/pipelines"
FAILS = "echo \"NameError: name 'x' is not defined\"; exit 1"
SAVES = "mkdir /checkpoints/step-4; echo saved >/checkpoints/step-4/model.bin"


def test_wait_outlasts_all_jobs_and_tells_how_they_ended(namespace, user):
    slow, brief = namespace.run(name="slow"), namespace.run(name="brief", ttlSecondsAfterFinished=0)
    namespace.run(FAILS, name="bad")
    waiting = user.start("wait", "slow", "tj/brief", "bad", "slow")
    waiting.wait_output("bad Failed")
    brief.wait_pod().exit(0)
    waiting.wait_output("brief Succeeded")
    assert "the time ran out, and slow is Running" in user.error("wait", "slow", "--timeout", "1s")
    slow.wait_pod().exit(0)

    assert waiting.wait() == 1
    assert [line.split(",")[0] for line in waiting.output.splitlines()] == [
        "bad Failed",
        "brief Succeeded",
        "slow Succeeded",
    ]
    assert user.start("wait", "slow", interactive=True).wait() == 0
    for arguments, words in [
        (["slow", "absent"], "not found"),
        ([], "name the jobs"),
        (["-l", "a=b"], "has the labels a=b"),
        (["slow", "--timeout", "soon"], "such as 90s"),
    ]:
        assert words in user.error("wait", *arguments)


def test_wait_takes_no_deleted_job_for_a_success(namespace, user):
    job = namespace.run(suspend=True)
    waiting = user.start("wait", "job", interactive=True)
    waiting.wait_output("job: Suspended")
    job.delete()
    assert waiting.wait() == 2 and "job was deleted" in waiting.output


def test_the_python_example_returns_the_checkpoint_or_raises_the_cause(namespace, user, tmp_path):
    namespace.claim()
    config = json.loads(namespace.kubectl("config", "view", "--flatten", "-o", "json"))
    config["users"][0]["user"] = {"token": namespace.kubectl("create", "token", "default").strip()}
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    role = ["--clusterrole=trainingjob-operator-user", f"--serviceaccount={namespace.name}:default"]
    namespace.kubectl("create", "rolebinding", "pipeline", *role)

    def submit(job):
        (tmp_path / "job.yaml").write_text(yaml.safe_dump(job))
        command = ["/usr/bin/python3", EXAMPLES / "submit.py", namespace.name, tmp_path / "job.yaml"]
        return scripts.execute(*command, check=False, KUBECONFIG=str(tmp_path / "kubeconfig"))

    good = submit(busybox_job(SAVES, checkpoint={"claimName": "checkpoints"}))
    assert (good.returncode, good.stdout) == (0, "/checkpoints/step-4\n"), good.stderr
    bad = submit(busybox_job(FAILS, name="bad"))
    assert bad.returncode == 1 and re.search("RuntimeError: .*NameError", bad.stderr)


def test_the_workflows_conditions_and_output_fit_its_job(namespace, user):
    namespace.claim("data")
    (step,) = (
        t for t in yaml.safe_load((EXAMPLES / "argo-workflow.yaml").read_text())["spec"]["templates"] if "resource" in t
    )
    output = step["outputs"]["parameters"][0]["valueFrom"]["jsonPath"]
    for script, condition, result in [
        (f'[ "$RANK" = 1 ] || {{ {SAVES}; }}', "successCondition", "/checkpoints/step-4"),
        (FAILS, "failureCondition", ""),
    ]:
        manifest = yaml.safe_load(step["resource"]["manifest"])
        manifest["spec"]["template"]["spec"]["containers"][0] |= {"image": BUSYBOX, "command": ["sh", "-c", script]}
        name = namespace.kubectl("create", "--as=user", "-o", "name", "-f", "-", stdin=json.dumps(manifest)).strip()
        field, value = step["resource"][condition].split(" == ")
        namespace.kubectl("wait", "--as=user", name, f"--for=jsonpath={{.{field}}}={value}", "--timeout=120s")
        assert namespace.kubectl("get", "--as=user", name, "-o", f"jsonpath={output}") == result
