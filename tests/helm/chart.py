"""Rendering the chart, and the values that several tests share."""

import json
import os

import yaml

from tests.deploy.tools import ROOT, TOOLS, run

CHART = ROOT / "helm"
GPU = yaml.safe_load((CHART / "values-gpu.yaml").read_text())
BROKERS = {"settings": {"bootstrap_servers": "kafka.invalid:9092"}}
STRIMZI = {
    "settings": {
        "security_protocol": "SASL_SSL",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_username": "lens",
    },
    "secrets": {
        "ssl_ca_file": {"name": "shop-cluster-ca-cert", "key": "ca.crt"},
        "sasl_password_file": {"name": "lens", "key": "password"},
    },
}
MONITORING = {part: {"enabled": True} for part in ("serviceMonitor", "alerts", "dashboard")}
AUTOSCALING = {"autoscaling": {"enabled": True, "partitions": 6}}
BUNDLES = {"bundleVolume": {"persistentVolumeClaim": {"claimName": "bundles"}}}
TRAINING = {
    **BUNDLES,
    "training": {
        "enabled": True,
        "name": "shop-1",
        "dataVolume": {"persistentVolumeClaim": {"claimName": "labels"}},
    },
}
EVERYTHING = (STRIMZI, MONITORING, AUTOSCALING, TRAINING)


def helm(*arguments, values=(), kubeconfig=os.devnull):
    """Run helm with `values` merged in order. It inherits nothing that could name a cluster."""
    merged = {}
    for layer in (BROKERS, *values):
        for key, value in layer.items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return run(
        TOOLS / "helm",
        *arguments,
        *(["--values", "-"] if CHART in arguments else []),
        input=json.dumps(merged),
        env={"KUBECONFIG": kubeconfig, "HOME": TOOLS.parent},
    )


def render(*values, release="reviewlens"):
    """The chart's objects by kind."""
    text = helm("template", release, CHART, "--namespace", "shop", values=values)
    return {document["kind"]: document for document in yaml.safe_load_all(text) if document}


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def container_of(workload):
    [container] = pod_of(workload)["containers"]
    return container
