"""The alerts and the dashboard, as Prometheus evaluates them."""

import json
import math
import re
from pathlib import Path

import pytest
import yaml

from harness import dcgm, scripts, wait_until
from harness.prometheus import Prometheus

ALERTS = yaml.safe_load((scripts.CHART / "monitoring/alerts.yaml").read_text())
DASHBOARD = json.loads((scripts.CHART / "monitoring/dashboard.json").read_text())
ALERT_CASES = Path(__file__).with_name("alerts_test.yaml")

FAILS_ONCE_THEN_TRAINS = """
    if [ -z "$TRAINING_RESUME_FROM" ]; then
      report '{"step": 5, "checkpoint": {"path": "/checkpoints/step-5", "step": 5}}'
      exit 1
    fi
    for step in $(seq 6 1000); do
      report '{"step": '$step', "totalSteps": 1000, "metrics": {"loss": 0.25}}'
      sleep 0.5
    done
"""


def test_the_alerts_fire_and_stay_quiet():
    result = scripts.execute("promtool", "test", "rules", ALERT_CASES, check=False)

    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_case_of_each_kind():
    cases = [case for test in yaml.safe_load(ALERT_CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    alerts = [rule["alert"] for group in ALERTS["groups"] for rule in group["rules"]]

    covered = {(case["alertname"], bool(case["exp_alerts"])) for case in cases}

    assert covered == {(alert, fires) for alert in alerts for fires in (True, False)}


def dashboard_queries(job):
    """Returns {(title, legend): query}, with the variables filled in as if that job were chosen."""
    queries = {
        (panel["title"], target["legendFormat"]): target["expr"]
        for panel in DASHBOARD["panels"]
        for target in panel.get("targets", [])
    }
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            queries["variable", label] = f'{series} and on ({label}) {{{label}="${variable["name"]}", phase="Running"}}'
    values = {"namespace": job.namespace.name, "trainingjob": job.name, "__rate_interval": "1m"}
    return {key: re.sub(r"\$([a-z_]+)", lambda match: values[match[1]], query) for key, query in queries.items()}


def test_the_dashboard_shows_a_job_until_it_is_deleted(namespace, operator, tmp_path):
    with Prometheus(operator, tmp_path) as prometheus:
        job = namespace.run(FAILS_ONCE_THEN_TRAINS, checkpoint={"dir": "/checkpoints"})
        job.wait_status(lambda status: status["attempt"] == 2 and status["phase"] == "Running", "the second attempt")
        queries = {key: query for key, query in dashboard_queries(job).items() if "DCGM" not in query}

        for key, query in queries.items():
            wait_until(lambda query=query: any(map(math.isfinite, prometheus.query(query))), f"data for {key}")
        assert prometheus.query(queries["Loss", "{{name}}"]) == [0.25]
        assert prometheus.query(queries["Step and checkpoint", "checkpoint"]) == [5]
        assert prometheus.query(queries["Restarts", "restarts"]) == [1]

        of_job = f'{{namespace="{namespace.name}", trainingjob="{job.name}"}}'
        assert prometheus.query(of_job)
        job.delete()
        wait_until(lambda: not prometheus.query(of_job), "the job's series to vanish")
        assert prometheus.query("sum(trainingjob_controller_leader)") == [1]


@pytest.mark.parametrize("honor_labels", [False, True])
def test_the_dashboard_joins_the_dcgm_exporters_series_to_each_replica(namespace, operator, tmp_path, honor_labels):
    job = namespace.run(roles={"worker": {"replicas": 2, "gpus": 2}})
    stranger = namespace.run(name="other", roles={"worker": {"gpus": 1}}).wait_pod()
    first, second = (job.wait_pod(index=index) for index in range(2))
    gpus = [(first, 100, 0), (first, 0, 0), (second, 80, 0.5), (second, 80, 0), (stranger, 10, 0)]
    expected = {
        ("GPU use", "{{replica}}"): [0.5, 0.8],
        ("GPU memory used", "{{replica}}"): [0.6, 0.75],
        ("Slowest GPU clock", "{{replica}}"): [990e6, 1980e6],
        ("Time throttled", "{{replica}}, power"): [0, 0],
        ("Idle GPUs of all jobs", "{{namespace}}/{{trainingjob}}"): [1],
    }
    queries = {key: query.replace("[1m]", "[5s]") for key, query in dashboard_queries(job).items() if "DCGM" in query}
    expected["Time throttled", "{{replica}}, heat"] = [0, 0.5]
    assert queries.keys() == expected.keys()

    with (
        dcgm.exporter(namespace.cluster, gpus, honor_labels) as scrape,
        Prometheus(operator, tmp_path, [scrape]) as server,
    ):
        for key, values in expected.items():
            close = pytest.approx(values, rel=0.05)
            wait_until(lambda key=key, close=close: sorted(server.query(queries[key])) == close, f"{values} in {key}")
