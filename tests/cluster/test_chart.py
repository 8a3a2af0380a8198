"""The chart, and the files that are generated from it."""

import shutil

import pytest
import yaml

from harness import scripts


def helm_template(*settings):
    flags = [f"--set={setting}" for setting in settings]
    return scripts.execute("helm", "template", "team", scripts.CHART, *flags, check=False)


def rendered(*settings):
    result = helm_template(*settings)
    assert result.returncode == 0, result.stderr
    return {manifest["kind"]: manifest for manifest in yaml.safe_load_all(result.stdout) if manifest}


def test_crds_and_manifests_match_the_chart():
    result = scripts.execute(scripts.ROOT / "scripts/manifests", "--check", check=False)

    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("helm/trainingjob-operator/values.yaml", "replicaCount: 2", "replicaCount: 3"),
        ("manifests/operator.yaml", "tokenreviews", "secrets"),
        ("crds/trainingjobs.yaml", "Namespaced", "Cluster"),
    ],
)
def test_drift_is_noticed(tmp_path, file, old, new):
    for folder in ("scripts", "helm", "crds", "manifests"):
        shutil.copytree(scripts.ROOT / folder, tmp_path / folder)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))

    result = scripts.execute(tmp_path / "scripts/manifests", "--check", check=False)

    assert result.returncode == 1
    assert "run scripts/manifests" in result.stderr


@pytest.mark.parametrize(
    ("setting", "named"),
    [("replicaCont=3", "replicaCont"), ("logLevel=loud", "logLevel"), ("image.repository=", "repository")],
)
def test_a_wrong_value_is_refused_by_name(setting, named):
    result = helm_template(setting)

    assert result.returncode != 0
    assert named in result.stderr


def test_the_image_can_be_chosen():
    pod = rendered("image.repository=example.test/operator", "image.tag=v2")["Deployment"]["spec"]["template"]

    assert pod["spec"]["containers"][0]["image"] == "example.test/operator:v2"


def test_the_crd_can_be_left_out():
    assert rendered().keys() - rendered("crds.install=false").keys() == {"CustomResourceDefinition"}
