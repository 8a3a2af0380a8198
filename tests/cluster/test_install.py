"""Installing, upgrading and removing the operator."""

import re
import shutil

import pytest

from harness import Namespace, Operator, scripts
from harness.operator import NAME, NAMESPACE

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/trainingjobs.trainingjob.dev"


def test_the_controller_runs_as_an_ordinary_user_that_cannot_write_its_image(operator):
    controller = operator.leader()

    assert controller.exec("stat -c %u /proc/1").strip() == "65532"
    assert "Read-only file system" in controller.exec("touch /tmp/file 2>&1 || true")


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


@pytest.mark.heavy
def test_the_plain_manifests_install_a_working_operator(spare_cluster):
    cluster = spare_cluster()
    cluster.script("cluster", "import", scripts.ROOT / "build/image.tar")

    # Their namespace enforces the restricted Pod Security level, so this also shows that the pods meet it.
    cluster.kubectl("apply", "-k", scripts.ROOT / "manifests")
    Operator(cluster).wait_ready()

    job = Namespace.create(cluster).run("""until report '{"step": 7}'; do sleep 1; done""")
    assert job.wait_phase("Succeeded")["progress"]["step"] == 7


def test_an_upgrade_updates_the_crd_and_an_uninstall_keeps_it_and_the_jobs(spare_cluster, tmp_path):
    cluster = spare_cluster(api_only=True)
    older_chart = shutil.copytree(scripts.CHART, tmp_path / "older")
    older_crd = older_chart / "templates/crd.yaml"
    older_crd.write_text(re.sub(r"\btj\b", "older", older_crd.read_text()))

    cluster.helm("install", NAME, older_chart)
    cluster.kubectl("wait", "--for=condition=Established", "crd/trainingjobs.trainingjob.dev")
    assert cluster.api.get(CRD)["spec"]["names"]["shortNames"] == ["older"]
    job = Namespace.create(cluster).run()

    cluster.helm("upgrade", NAME, scripts.CHART)
    assert cluster.api.get(CRD)["spec"]["names"]["shortNames"] == ["tj"]

    cluster.helm("uninstall", NAME)
    assert not cluster.api.find(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}")
    assert "deletionTimestamp" not in cluster.api.get(CRD)["metadata"]
    assert job.get()
