"""The queries in the rendered alerts and dashboard."""

import json


def alert_queries(objects):
    [group] = objects["PrometheusRule"]["spec"]["groups"]
    return [rule["expr"] for rule in group["rules"]]


def dashboard_queries(objects):
    panels = json.loads(objects["ConfigMap"]["data"]["reviewlens.json"])["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]
