"""Installing, upgrading and removing the operator."""

import re
import shutil

import pytest
import yaml

from harness import Namespace, Operator, busybox_job, busybox_template, scripts, wait_until
from harness.operator import NAME, NAMESPACE

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/trainingjobs.trainingjob.dev"
IMAGE = "localhost/trainingjob-operator"
READ = {"get", "list", "watch"}
WRITE = {"create", "update", "patch", "delete", "deletecollection"}
PLACEMENT = {
    "nodeSelector": {"pool": "system"},
    "tolerations": [{"key": "system", "operator": "Exists", "effect": "NoSchedule"}],
    "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}},
    "priorityClassName": "system-cluster-critical",
}
# A release made before these existed has none of them under --reuse-values, not even their defaults.
LATER_VALUES = [*PLACEMENT, "logFormat", "networkPolicy", "podDisruptionBudget", "reportTLS", "watchNamespaces"]


def test_the_controller_runs_as_an_ordinary_user_that_cannot_write_its_image(operator):
    controller = operator.leader()

    assert controller.exec("stat -c %u /proc/1").strip() == "65532"
    assert "Read-only file system" in controller.exec("touch /tmp/file 2>&1 || true")


@pytest.mark.long
def test_the_chart_runs_a_job_on_the_oldest_kubernetes_that_it_claims(spare_cluster, monkeypatch):
    scripts.execute(scripts.ROOT / "scripts/install", "oldest", timeout=900)
    monkeypatch.setenv("LAB_OLDEST", "1")
    oldest = spare_cluster()
    claim = yaml.safe_load((scripts.ROOT / "helm" / NAME / "Chart.yaml").read_text())["kubeVersion"]
    kubelet = oldest.api.get("/api/v1/nodes/node1")["status"]["nodeInfo"]["kubeletVersion"]
    assert re.findall(r"1\.(\d+)\.", claim + kubelet) == [oldest.api.get("/version")["minor"]] * 2

    oldest.deploy()

    namespace = Namespace.create(oldest)
    job = namespace.run("echo step 3/3; [ $TRAINING_ATTEMPT = 2 ]", roles={"worker": {"replicas": 2}})
    status = job.wait_phase("Succeeded")
    assert (status["attempt"], status["progress"]["step"]) == (2, 3)
    template = busybox_template(container={"args": [1e-3]})
    assert "args" in namespace.refusal(busybox_job(name="unquoted", template=template))


@pytest.mark.parametrize(
    ("request_words", "answer"),
    [
        ("create pods --namespace default", "yes"),
        (f"update leases/{NAME} --namespace {NAMESPACE}", "yes"),
        (f"update leases/another --namespace {NAMESPACE}", "no"),
        ("create leases --namespace kube-system", "no"),
        (f"get secrets --namespace {NAMESPACE}", "no"),
        ("create pods --subresource exec --namespace default", "no"),
        ("update trainingjobs --namespace default", "no"),
    ],
)
def test_the_controller_has_only_the_rights_that_it_needs(cluster, request_words, answer):
    account = f"system:serviceaccount:{NAMESPACE}:{NAME}"

    assert cluster.kubectl("auth", "can-i", *request_words.split(), "--as", account, check=False).strip() == answer


@pytest.mark.parametrize(("role", "verbs"), [("view", READ), ("edit", READ | WRITE), ("admin", READ | WRITE)])
def test_the_usual_roles_cover_jobs_but_cannot_write_their_status(cluster, namespace, role, verbs):
    namespace.kubectl("create", "rolebinding", "tenant", f"--clusterrole={role}", "--user=tenant")

    def may(verb, subresource=""):
        target = {"group": "trainingjob.dev", "resource": "trainingjobs", "subresource": subresource}
        spec = {"user": "tenant", "resourceAttributes": {"namespace": namespace.name, "verb": verb, **target}}
        review = cluster.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
        return review["status"]["allowed"]

    wait_until(lambda: may("get"), "the binding to take effect")
    assert {verb for verb in READ | WRITE if may(verb)} == verbs
    assert {verb for verb in READ | WRITE if may(verb, "status")} == {"get"}


@pytest.mark.heavy
@pytest.mark.long
def test_the_plain_manifests_install_a_working_operator(spare_cluster):
    cluster = spare_cluster()
    cluster.script("cluster", "import", scripts.ROOT / "build/image.tar")

    # Their namespace enforces the restricted Pod Security level, so this also shows that the pods meet it.
    cluster.kubectl("apply", "-k", scripts.ROOT / "manifests")
    Operator(cluster).wait_ready()

    job = Namespace.create(cluster).run("""until report '{"step": 7}'; do sleep 1; done""")
    assert job.wait_phase("Succeeded")["progress"]["step"] == 7


@pytest.mark.heavy
def test_a_job_runs_on_through_an_upgrade_a_rollback_and_an_uninstall_of_the_packaged_chart(spare_cluster, tmp_path):
    cluster = spare_cluster()
    operator = Operator(cluster)
    cluster.script("cluster", "import", scripts.ROOT / "build/image.tar")
    digest = re.search(r"sha256:\w+", cluster.ctr("images", "list", f"name=={IMAGE}:dev"))[0]
    cluster.ctr("images", "tag", f"{IMAGE}:dev", f"{IMAGE}@{digest}")
    cluster.helm("package", scripts.CHART, "--destination", tmp_path)
    (archive,) = tmp_path.glob("*.tgz")
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")

    cluster.helm("install", NAME, archive, "--namespace", NAMESPACE)
    operator.wait_ready()
    job = Namespace.create(cluster).run(roles={"worker": {"replicas": 2}})
    pods = job.wait_pods(2)
    post = operator.reporter(pods["worker-0"])

    def assert_job_is_untouched():
        status = job.status()
        assert (status["phase"], status["attempt"], status["restarts"]) == ("Running", 1, 0)
        assert {pod.uid for pod in job.pods() if pod.ready} == {pod.uid for pod in pods.values()}

    def assert_taken_over_by(image, step):
        def rolled_out():
            return [(pod.spec["containers"][0]["image"], pod.ready) for pod in operator.pods()] == [(image, True)] * 2

        wait_until(rolled_out, f"two controllers of {image}")
        # A checkpoint is accepted once it is stored, so the new leader has planned for this job by then.
        report = {"checkpoint": {"path": f"/saves/{step}", "step": step}}
        wait_until(lambda: post(report, via=operator.leader()).status == 200, "the new leader to take reports")
        assert job.status()["checkpoint"]["step"] == step
        assert_job_is_untouched()

    # Another image also means another supervisor than the job's pods have.
    cluster.helm("upgrade", NAME, archive, "--namespace", NAMESPACE, f"--set=image.digest={digest}")
    assert_taken_over_by(f"{IMAGE}@{digest}", step=1)

    cluster.helm("rollback", NAME, "--namespace", NAMESPACE)
    assert_taken_over_by(f"{IMAGE}:dev", step=2)

    cluster.helm("uninstall", NAME, "--namespace", NAMESPACE)
    wait_until(lambda: not operator.pods(), "the controllers to be gone")
    assert_job_is_untouched()
    left = [job.get(), *job.namespace.services(), *(pod.manifest for pod in job.pods())]
    assert [manifest["metadata"].get("finalizers") for manifest in left] == [None] * 4
    job.delete()
    wait_until(lambda: not (job.get() or job.pods() or job.namespace.services()), "the job and all it owns to be gone")


def test_an_upgrade_updates_the_crd_and_an_uninstall_keeps_it_and_the_jobs(spare_cluster, tmp_path):
    cluster = spare_cluster("--api-only")
    older_chart = shutil.copytree(scripts.CHART, tmp_path / "older")
    older_crd = older_chart / "templates/crd.yaml"
    older_crd.write_text(re.sub(r"\btj\b", "older", older_crd.read_text()))
    older_values = yaml.safe_load((older_chart / "values.yaml").read_text())
    del older_values["image"]["digest"]
    for key in LATER_VALUES:
        del older_values[key]
    (older_chart / "values.yaml").write_text(yaml.safe_dump(older_values))

    cluster.helm("install", NAME, older_chart)
    cluster.script("cluster", "await-crd")
    assert cluster.api.get(CRD)["spec"]["names"]["shortNames"] == ["older"]
    job = Namespace.create(cluster).run()

    cluster.helm("upgrade", NAME, scripts.CHART, "--reuse-values")
    assert cluster.api.get(CRD)["spec"]["names"]["shortNames"] == ["tj"]
    assert cluster.api.find(f"/apis/policy/v1/namespaces/default/poddisruptionbudgets/{NAME}")

    values = yaml.safe_dump({**PLACEMENT, "networkPolicy": {"enabled": True}})
    cluster.helm("upgrade", NAME, scripts.CHART, "--reuse-values", "--values=-", stdin=values)
    pod = cluster.api.get(f"/apis/apps/v1/namespaces/default/deployments/{NAME}")["spec"]["template"]["spec"]
    assert {key: pod[key] for key in PLACEMENT} == PLACEMENT
    policy = cluster.api.get(f"/apis/networking.k8s.io/v1/namespaces/default/networkpolicies/{NAME}")
    assert [len(rule["from"]) for rule in policy["spec"]["ingress"]] == [2, 1]

    cluster.helm("uninstall", NAME)
    assert not cluster.api.find(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}")
    assert "deletionTimestamp" not in cluster.api.get(CRD)["metadata"]
    assert job.get()
