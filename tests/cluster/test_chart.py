"""The chart, and the files that are generated from it."""

import shutil

import pytest
import yaml

from harness import scripts

DIGEST = "sha256:" + "0f" * 32
CONTROLLERS = {"matchLabels": {"app.kubernetes.io/name": "trainingjob-operator", "app.kubernetes.io/instance": "team"}}


def helm_template(*settings):
    flags = [f"--set={setting}" for setting in settings]
    return scripts.execute("helm", "template", "team", scripts.CHART, *flags, check=False)


def rendered(*settings):
    result = helm_template(*settings)
    assert result.returncode == 0, result.stderr
    return {manifest["kind"]: manifest for manifest in yaml.safe_load_all(result.stdout) if manifest}


def test_kustomize_renames_the_supervisors_image_with_the_controllers(tmp_path):
    shutil.copytree(scripts.ROOT / "manifests", tmp_path / "base")
    image = {"name": "localhost/trainingjob-operator", "newName": "example.com/operator", "newTag": "1"}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump({"resources": ["base"], "images": [image]}))
    text = scripts.execute("kubectl", "kustomize", tmp_path).stdout
    assert text.count("example.com/operator:1") == 2 and "localhost/" not in text


def test_crds_and_manifests_match_the_chart():
    result = scripts.execute(scripts.ROOT / "scripts/manifests", "--check", check=False)

    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("helm/trainingjob-operator/values.yaml", "replicaCount: 2", "replicaCount: 3"),
        ("manifests/operator.yaml", "tokenreviews", "secrets"),
        ("crds/trainingjobs.yaml", "Namespaced", "Cluster"),
        ("docs/reference.md", "`NewPods`, ", "`OldPods`, "),
    ],
)
def test_drift_is_noticed(tmp_path, file, old, new):
    for folder in ("scripts", "helm", "crds", "manifests", "docs"):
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
        ("watchNamespaces={Team_A}", "watchNamespaces"),
        ("reportTLS.secret=a", "secret"),
        ("logFormat=xml", "logFormat"),
        ("image.repository=", "repository"),
        ("image.digest=latest", "digest"),
        ("tolerations[0].efect=NoSchedule", "efect"),
        ("networkPolicy.metricsFrom[0].namespaceSelector.team=ml", "team"),
        ("monitoring.alerts.enable=true", "enable"),
        ("monitoring.alerts.labels.team=1", "team"),
        ("monitoring.serviceMonitor.interval=5m", "interval"),
    ],
)
def test_a_wrong_value_is_refused_by_name(setting, named):
    result = helm_template(setting)

    assert result.returncode != 0
    assert named in result.stderr


def controller(*settings):
    return rendered(*settings)["Deployment"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize(("setting", "suffix"), [("image.tag=v2", ":v2"), (f"image.digest={DIGEST}", f"@{DIGEST}")])
def test_the_image_can_be_chosen(setting, suffix):
    container = controller("image.repository=example.test/operator", setting)

    assert container["image"] == f"example.test/operator{suffix}"
    assert {"name": "IMAGE", "value": container["image"]} in container["env"]


def test_the_controllers_pods_take_the_platforms_settings():
    pod = rendered(
        "imagePullSecrets[0].name=registry",
        "resources.limits.memory=1Gi",
        "nodeSelector.pool=system",
        "tolerations[0].operator=Exists",
        "priorityClassName=high",
    )["Deployment"]["spec"]["template"]["spec"]

    assert pod["imagePullSecrets"] == [{"name": "registry"}]
    assert pod["containers"][0]["resources"]["limits"] == {"memory": "1Gi"}
    assert pod["nodeSelector"]["pool"] == "system"
    assert (pod["tolerations"], pod["priorityClassName"]) == ([{"operator": "Exists"}], "high")


def test_the_log_format_is_passed_only_for_json():
    assert set(controller("logFormat=json")["args"]) ^ set(controller()["args"]) == {"--log-format=json"}


def test_only_several_replicas_get_a_disruption_budget():
    objects = rendered()
    budget = objects["PodDisruptionBudget"]["spec"]

    assert (budget["maxUnavailable"], budget["selector"]) == (1, objects["Deployment"]["spec"]["selector"])
    assert "PodDisruptionBudget" not in rendered("replicaCount=1")
    assert "PodDisruptionBudget" not in rendered("podDisruptionBudget.enabled=false")


def peers_by_port(*settings):
    policy = rendered("networkPolicy.enabled=true", *settings)["NetworkPolicy"]["spec"]
    assert (policy["podSelector"], policy["policyTypes"]) == (CONTROLLERS, ["Ingress"])
    return {port["port"]: rule["from"] for rule in policy["ingress"] for port in rule["ports"]}


def test_the_network_policy_is_optional_and_admits_jobs_and_scrapers():
    jobs = {"matchExpressions": [{"key": "trainingjob.dev/job", "operator": "Exists"}]}

    assert "NetworkPolicy" not in rendered()
    assert peers_by_port() == {
        8080: [{"namespaceSelector": {}}],
        8081: [{"podSelector": CONTROLLERS}, {"namespaceSelector": {}, "podSelector": jobs}],
    }


def test_followers_reach_the_leader_whichever_peers_are_chosen():
    peers = peers_by_port(
        "networkPolicy.reportsFrom[0].ipBlock.cidr=10.0.0.0/8",
        "networkPolicy.metricsFrom[0].namespaceSelector.matchLabels.team=monitoring",
    )

    assert peers == {
        8080: [{"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}],
        8081: [{"podSelector": CONTROLLERS}, {"ipBlock": {"cidr": "10.0.0.0/8"}}],
    }


@pytest.mark.parametrize(("keep", "ports"), [("true", {8080, 8081, 8443}), ("false", {8080, 8443})])
def test_the_report_ports_are_the_same_everywhere(keep, ports):
    settings = ["reportTLS.secretName=reports", f"reportTLS.keepPlainPort={keep}"]

    assert {port["port"] for port in rendered(*settings)["Service"]["spec"]["ports"]} == ports
    assert {port["containerPort"] for port in controller(*settings)["ports"]} == ports
    assert set(peers_by_port(*settings)) == ports
    assert ("--report-tls-only" in controller(*settings)["args"]) == (8081 not in ports)


def test_the_crd_can_be_left_out():
    left_out = rendered().keys() - rendered("crds.install=false").keys()
    assert left_out == {"CustomResourceDefinition", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}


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
