import re

import pytest
import yaml

from reviewlens.commands.train import train
from reviewlens.consumer.settings import ServeSettings
from tests.deploy.tools import ROOT, ToolError
from tests.helm.chart import (
    AUTOSCALING,
    CHART,
    EVERYTHING,
    GPU,
    STRIMZI,
    TRAINING,
    container_of,
    helm,
    pod_of,
    render,
)
from tests.helm.container import Container

pytestmark = pytest.mark.helm

MUTUAL_TLS = {
    "settings": {"security_protocol": "SSL"},
    "secrets": {
        "ssl_cert_file": {"name": "lens", "key": "user.crt"},
        "ssl_key_file": {"name": "lens", "key": "user.key"},
        "ssl_key_password": {"name": "lens", "key": "passphrase"},
    },
}


@pytest.mark.parametrize("values", [(), (GPU, *EVERYTHING)], ids=["default", "everything"])
def test_helm_lint_passes(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=values)


def test_the_values_in_the_docs_render():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.DOTALL)
    objects = render(*map(yaml.safe_load, blocks))
    assert {"Job", "TriggerAuthentication", "PrometheusRule"} <= objects.keys()


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([{"replicaCount": 2}], "replicaCount"),
        ([{"settings": {"input_topics": "reviews"}}], "input_topics"),
        ([{"settings": {"delivery": "once"}}], "delivery"),
        ([{"settings": {"sasl_password": "in the open"}}], "sasl_password"),
        ([{"settings": {"bootstrap_servers": ""}}], "settings.bootstrap_servers"),
        ([{"settings": {"bundle": "/bundles/shop-1"}}], "bundleVolume"),
        ([{"secrets": {"sasl_password": {"name": "lens"}}}], "key"),
        ([STRIMZI, {"settings": {"ssl_ca_file": "/ca.pem"}}], "both settings and secrets"),
        ([{"alerts": {"enabled": True}}], "serviceMonitor.enabled"),
        ([{"autoscaling": {"enabled": True}}], "autoscaling.partitions"),
        ([AUTOSCALING, {"autoscaling": {"minReplicas": 7}}], "over the cap of 6"),
        ([AUTOSCALING, {"settings": {"sasl_mechanism": "OAUTHBEARER"}}], "authentication"),
        ([AUTOSCALING, {"settings": {"ssl_ca_file": "/ca.pem"}}], "move it to secrets"),
        ([{"training": {"enabled": True, "name": "shop-1"}}], "dataVolume"),
        ([TRAINING, {"settings": {"bundle": "/bundles/shop-1/"}}], "the bundle in use"),
    ],
)
def test_a_mistake_is_refused_by_name(values, named):
    with pytest.raises(ToolError, match=named):
        render(*values)


def test_settings_of_every_kind_reach_serve_unchanged(tmp_path):
    settings = {
        "bootstrap_servers": ["one.invalid:9092", "two.invalid:9092"],
        "keep_fields": "stars,author.country",
        "max_record_bytes": 10_000_000,
        "batch_wait_ms": 0,
        "drain_seconds": 40.5,
        "group": 'no: "yes" #ş',
        "text_field": "007",
        "http_port": 9000,
    }
    deployment = render({"settings": settings})["Deployment"]
    container = Container(deployment, tmp_path)
    assert ServeSettings.load({}, container.variables) == ServeSettings(**settings)
    assert container.probe("liveness") == (9000, "/livez")
    assert pod_of(deployment)["terminationGracePeriodSeconds"] > 40.5 + 10


def test_a_secret_is_a_file_or_a_variable_as_its_setting_says(tmp_path):
    keys = {"user.crt": "certificate", "user.key": "key", "passphrase": "words"}
    container = Container(render(MUTUAL_TLS)["Deployment"], tmp_path, {"lens": keys})
    settings = ServeSettings.load({}, container.variables)
    assert settings.ssl_cert_file.read_text() == "certificate"
    assert settings.ssl_key_file.read_text() == "key"
    assert settings.ssl_key_password.get_secret_value() == "words"


@pytest.mark.parametrize("kind", ["Deployment", "Job"])
def test_a_pod_has_a_read_only_root_a_writable_home_and_no_service_links(kind):
    workload = render(*EVERYTHING)[kind]
    pod, container = pod_of(workload), container_of(workload)
    assert container["securityContext"]["readOnlyRootFilesystem"] is True
    assert pod["enableServiceLinks"] is pod["automountServiceAccountToken"] is False
    assert {"name": "HOME", "value": "/tmp"} in container["env"]
    assert {"name": "tmp", "mountPath": "/tmp"} in container["volumeMounts"]
    assert {"name": "tmp", "emptyDir": {}} in pod["volumes"]


def test_the_image_follows_the_device_unless_a_tag_is_given():
    for values, ending in [({}, "-cpu"), (GPU, "-cuda"), ({"image": {"tag": "own"}}, ":own")]:
        assert container_of(render(values)["Deployment"])["image"].endswith(ending)


def test_a_cluster_can_assign_the_ids():
    unset = {"podIds": dict.fromkeys(["runAsUser", "runAsGroup", "fsGroup"])}
    context = pod_of(render(unset)["Deployment"])["securityContext"]
    assert not context.keys() & unset["podIds"].keys()
    assert context["runAsNonRoot"]


def test_the_longest_release_names_stay_apart_and_fit_in_a_label():
    one, two = (render(TRAINING, release="a" * 52 + end)["Job"]["metadata"] for end in "12")
    assert one["name"].rpartition("-train")[0] != two["name"].rpartition("-train")[0]
    assert len(one["name"]) <= 63


@pytest.mark.parametrize(("asked", "most"), [(0, 6), (4, 4), (20, 6)])
def test_keda_owns_the_replicas_up_to_the_partitions(asked, most):
    objects = render(AUTOSCALING, {"autoscaling": {"maxReplicas": asked}})
    assert objects["ScaledObject"]["spec"]["maxReplicaCount"] == most
    assert "replicas" not in objects["Deployment"]["spec"]


@pytest.mark.parametrize(
    ("values", "sasl", "expected"),
    [
        (STRIMZI, "scram_sha512", {"ca": "ca.crt", "password": "password", "username": "lens"}),
        (MUTUAL_TLS, None, {"cert": "user.crt", "key": "user.key", "keyPassword": "passphrase"}),
    ],
    ids=["SCRAM", "mutual TLS"],
)
def test_keda_signs_in_as_the_consumer_does(values, sasl, expected):
    objects = render(AUTOSCALING, values)
    [trigger] = objects["ScaledObject"]["spec"]["triggers"]
    authentication = objects["TriggerAuthentication"]
    assert trigger["authenticationRef"]["name"] == authentication["metadata"]["name"]
    assert (trigger["metadata"]["tls"], trigger["metadata"].get("sasl")) == ("enable", sasl)
    variables = {v["name"]: v.get("value") for v in container_of(objects["Deployment"])["env"]}
    spec = authentication["spec"]
    given = {source["parameter"]: source["key"] for source in spec["secretTargetRef"]}
    given |= {source["parameter"]: variables[source["name"]] for source in spec.get("env", [])}
    assert given == expected


def test_the_training_job_runs_a_command_that_train_accepts(tmp_path):
    claims = {name: tmp_path / f"claim-{name}" for name in ("bundles", "labels")}
    for folder in claims.values():
        folder.mkdir()
    (claims["labels"] / "shop.csv").touch()
    job = render(TRAINING, {"training": {"data": "shop.csv", "args": ["--text-field", "body"]}})
    program, name, *arguments = Container(job["Job"], tmp_path, claims=claims).command
    assert (program, name) == ("reviewlens", train.name)
    given = train.make_context(name, arguments).params
    assert (given["recipe"], given["base"], given["text_field"]) == ("adapt", "starter", "body")
    assert given["data"].resolve() == claims["labels"] / "shop.csv"
    assert given["out"].resolve() == claims["bundles"] / "shop-1"
    assert given["report"].parent == given["out"].parent
