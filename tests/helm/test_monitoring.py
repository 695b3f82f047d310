import json
import shutil
from pathlib import Path

import pytest

from tests.deploy.tools import TOOLS, run
from tests.helm.chart import AUTOSCALING, MONITORING, container_of, render
from tests.helm.monitoring import dashboard_queries

pytestmark = pytest.mark.helm


def test_each_alert_fires_on_its_fault_and_not_on_its_look_alike(tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(render(MONITORING)["PrometheusRule"]["spec"]))
    cases = shutil.copy(Path(__file__).with_name("alert-cases.yaml"), tmp_path)
    assert "SUCCESS" in run(TOOLS / "promtool", "test", "rules", cases)


def test_no_pod_is_no_alert_where_zero_replicas_are_wanted():
    objects = render(MONITORING, AUTOSCALING, {"autoscaling": {"minReplicas": 0}})
    assert "ReviewlensDown" not in str(objects["PrometheusRule"])


def test_prometheus_can_parse_every_query_of_the_dashboard(tmp_path):
    rules = [
        {"record": f"panel_{number}", "expr": query.replace("$__rate_interval", "2m")}
        for number, query in enumerate(dashboard_queries(render(MONITORING)))
    ]
    file = tmp_path / "rules.json"
    file.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert f"{len(rules)} rules found" in run(TOOLS / "promtool", "check", "rules", file)


def test_the_monitor_finds_the_consumers_port_under_the_job_that_the_alerts_name():
    objects = render(MONITORING, release="lens")
    monitor, service, deployment = (objects[k] for k in ("ServiceMonitor", "Service", "Deployment"))
    selects = monitor["spec"]["selector"]["matchLabels"]
    assert selects.items() <= service["metadata"]["labels"].items()
    pod_labels = deployment["spec"]["template"]["metadata"]["labels"]
    assert service["spec"]["selector"].items() <= pod_labels.items()
    [endpoint], [port] = monitor["spec"]["endpoints"], service["spec"]["ports"]
    assert endpoint["port"] == port["name"]
    assert port["targetPort"] == container_of(deployment)["ports"][0]["name"]
    assert f'job="{service["metadata"]["name"]}"' in str(objects["PrometheusRule"])
