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
    [
        ("replicaCont=3", "replicaCont"),
        ("logLevel=loud", "logLevel"),
        ("image.repository=", "repository"),
        ("monitoring.alerts.enable=true", "enable"),
        ("monitoring.alerts.labels.team=1", "team"),
        ("monitoring.serviceMonitor.interval=5m", "interval"),
    ],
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


def pod_annotations(*settings):
    return rendered(*settings)["Deployment"]["spec"]["template"]["metadata"].get("annotations")


def test_the_pods_ask_to_be_scraped_unless_a_service_monitor_does():
    scrape = {"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}

    assert pod_annotations("podAnnotations.team=ml") == {**scrape, "team": "ml"}
    assert pod_annotations("monitoring.scrapeAnnotations=false") is None
    assert pod_annotations("monitoring.serviceMonitor.enabled=true") is None


def test_the_chart_needs_no_prometheus_operator_by_default():
    assert not rendered().keys() & {"ServiceMonitor", "PrometheusRule"}


def test_the_service_monitor_finds_the_service_and_keeps_the_namespace_of_a_job():
    objects = rendered("monitoring.serviceMonitor.enabled=true", "monitoring.serviceMonitor.labels.release=stack")
    monitor, service = objects["ServiceMonitor"], objects["Service"]
    (endpoint,) = monitor["spec"]["endpoints"]

    assert monitor["metadata"]["labels"] == {**service["metadata"]["labels"], "release": "stack"}
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert {port["name"]: port["port"] for port in service["spec"]["ports"]}[endpoint["port"]] == 8080
    assert endpoint["honorLabels"] is True


def test_the_chart_ships_the_plain_files_unchanged():
    folder = scripts.CHART / "monitoring"
    objects = rendered("monitoring.alerts.enabled=true", "monitoring.dashboard.enabled=true")

    assert objects["PrometheusRule"]["spec"] == yaml.safe_load((folder / "alerts.yaml").read_text())
    assert objects["ConfigMap"]["data"] == {"trainingjobs.json": (folder / "dashboard.json").read_text()}
    assert objects["ConfigMap"]["metadata"]["labels"]["grafana_dashboard"] == "1"
