"""The rendered container as a local process, on Apache Kafka with SASL over TLS."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec
from prometheus_client.parser import text_string_to_metric_families

from reviewlens.modelkit.bundle import STARTER
from tests.helm.chart import BUNDLES, MONITORING, STRIMZI, pod_of, render
from tests.helm.container import Container
from tests.helm.monitoring import alert_queries, dashboard_queries
from tests.kafka.audit import audit
from tests.kafka.broker import PASSWORD, USER
from tests.kafka.hosts import MODES, get
from tests.kafka.waiting import free_ports, until

pytestmark = pytest.mark.helm

TARGET_LABELS = {"namespace", "job", "instance"}


@pytest.mark.parametrize("delivery", MODES)
def test_the_container_enriches_answers_its_probes_and_stops_in_time(stream, tmp_path, delivery):
    [port] = free_ports(1)
    settings = {
        **stream.settings,
        "bootstrap_servers": stream.broker.listener("SASLTLS"),
        "sasl_username": USER,
        "bundle": "/bundles/shop-1",
        "delivery": delivery,
        "http_host": "127.0.0.1",
        "http_port": port,
    }
    objects = render(STRIMZI, BUNDLES, MONITORING, {"settings": settings})
    secrets = {
        "shop-cluster-ca-cert": {"ca.crt": stream.broker.ca_file.read_text()},
        "lens": {"password": PASSWORD},
    }
    claim = shutil.copytree(STARTER, tmp_path / "claim" / "shop-1").parent
    container = Container(objects["Deployment"], tmp_path, secrets, {"bundles": claim})
    variables = container.variables | {"PATH": str(Path(sys.executable).parent)}
    with subprocess.Popen(container.command, env=variables, cwd=tmp_path / "tmp") as process:
        try:
            until(lambda: process.poll() is not None or passes(container, "startup"))
            assert process.poll() is None
            feed_in_transactions(stream)
            audit(stream).check(delivery)
            assert {event["status"] for event in stream.events()} >= {"scored"}
            until(lambda: passes(container, "liveness") and passes(container, "readiness"))
            check_lag_as_keda_reads_it_is_zero(stream)
            [endpoint] = objects["ServiceMonitor"]["spec"]["endpoints"]
            check_queries_name_only_what_is_served(objects, get(port, endpoint["path"])[1])
            process.terminate()
            grace = pod_of(objects["Deployment"])["terminationGracePeriodSeconds"]
            assert process.wait(grace) == 0
        finally:
            process.kill()


def passes(container, probe):
    return get(*container.probe(probe))[0] == 200


def feed_in_transactions(stream):
    """Each partition ends in markers and aborted records, which no consumer is handed."""
    producer = stream.producer(**{"transactional.id": stream.group})
    producer.init_transactions()
    for end in (producer.commit_transaction, producer.abort_transaction):
        producer.begin_transaction()
        stream.send(*stream.reviews(60), producer=producer)
        end()


def check_lag_as_keda_reads_it_is_zero(stream):
    """KEDA takes the committed offsets from the ends of the log, markers included."""
    partitions = [TopicPartition(stream.input, at) for at in range(stream.partitions)]

    def ends():
        answers = stream.broker.admin.list_offsets(dict.fromkeys(partitions, OffsetSpec.latest()))
        return {at.partition: answer.result().offset for at, answer in answers.items()}

    until(lambda: sum(ends().values()) == 2 * (60 + stream.partitions))
    until(lambda: stream.committed() == ends())


def check_queries_name_only_what_is_served(objects, page):
    served = {}
    for family in text_string_to_metric_families(page):
        for sample in family.samples:
            served.setdefault(sample.name, set()).update(sample.labels.items())
    for query in [*alert_queries(objects), *dashboard_queries(objects)]:
        selectors = re.findall(r"(\w+)\{(.*?)\}", query)
        assert selectors, query
        labels = set(TARGET_LABELS)
        for metric, matchers in selectors:
            assert metric in served, query
            labels |= {name for name, _ in served[metric]}
            for name, value in re.findall(r'(\w+)="(.*?)"', matchers):
                assert name in TARGET_LABELS or (name, value) in served[metric], query
        for grouping in re.findall(r"by \((.*?)\)", query):
            assert set(grouping.split(", ")) <= labels, query
