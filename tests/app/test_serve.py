import json
import shutil
import socket

import pytest
from click.testing import CliRunner
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from reviewlens.cli import main
from reviewlens.consumer.settings import ServeSettings, flag
from reviewlens.modelkit.bundle import STARTER
from tests.kafka.audit import audit
from tests.kafka.broker import PASSWORD, USER
from tests.kafka.hosts import ROOT, Serve, get
from tests.kafka.stream import TEXTS, Stream
from tests.kafka.waiting import free_ports, until


def signed_in(broker, **settings):
    return {
        "bootstrap_servers": broker.listener("SASL"),
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_username": USER,
        "sasl_password": PASSWORD,
        **settings,
    }


def allow_only(broker, *grants, user=USER):
    """The test broker leaves a resource open to all until a rule names it."""
    prefixed, allow = ResourcePatternType.PREFIXED, AclPermissionType.ALLOW
    rules = [
        AclBinding(kind, name, prefixed, f"User:{user}", "*", operation, allow)
        for kind, name, operation in grants
    ]
    for created in broker.admin.create_acls(rules).values():
        created.result()


def refusal(stream, **settings):
    with Serve(stream, **settings) as serve:
        assert serve.wait(120) == 1
        [line] = serve.log.splitlines()
    return line


def test_serve_reports_its_work_and_logs_neither_reviews_nor_secrets(stream):
    with Serve(stream, log_level="debug", **signed_in(stream.broker)) as serve:
        serve.ready()
        assert get(serve.port, "/healthz") == (200, '{"ok": true, "reasons": []}')
        assert get(serve.port, "/elsewhere")[0] == 404
        stream.feed(100)
        audit(stream).check("exactly-once")
        until(lambda: serve.metric("reviewlens_events_total") == 98)
        scored = sum(event["status"] == "scored" for event in stream.events())
        assert serve.metric("reviewlens_usefulness_score_count") == scored
        assert serve.metric("reviewlens_dead_letters_total") == 2
        assert serve.metric("reviewlens_batch_size_sum") == 100
        assert serve.metric("process_resident_memory_bytes") > 0
        for stage in ("decode", "score", "encode", "produce", "commit"):
            assert f'stage="{stage}"' in get(serve.port, "/metrics")[1]
        serve.stop()
        events = [line["event"] for line in serve.lines() if line["logger"] == "reviewlens"]
        assert {*events} == {"joined the group", "dead letters", "stopped"}
        for secret in (PASSWORD, *(text[:12] for text in TEXTS if text)):
            assert json.dumps(secret)[1:-1] not in serve.log


def test_an_idle_topic_stays_healthy_past_every_deadline(stream):
    with Serve(stream, retry_seconds=3, log_format="text") as serve:
        serve.ready()
        with pytest.raises(TimeoutError):
            until(lambda: get(serve.port, "/healthz")[0] != 200, seconds=5)
        assert "[info     ] joined the group" in serve.log


def test_no_broker_is_refused_in_one_line(stream):
    [port] = free_ports(1)
    assert "does not answer" in refusal(stream, bootstrap_servers=f"127.0.0.1:{port}")


def test_bad_credentials_are_refused_in_one_line(stream):
    line = refusal(stream, **signed_in(stream.broker, sasl_password="hunter2"))
    assert "refused the credentials" in line
    assert "hunter2" not in line


def test_a_missing_topic_is_refused_and_not_created(stream):
    assert "--output-topic" in refusal(stream, output_topic="mistyped")
    assert "mistyped" not in stream.broker.admin.list_topics().topics


def test_input_equal_to_output_is_refused_in_one_line(stream):
    assert "three different topics" in refusal(stream, output_topic=stream.input)


def test_a_compacted_dead_letter_topic_is_refused(broker):
    assert "is compacted" in refusal(Stream(broker, dead={"cleanup.policy": "compact"}))


def test_a_damaged_bundle_is_refused_in_one_line(stream, tmp_path):
    bundle = shutil.copytree(STARTER, tmp_path / "bundle")
    (bundle / "cpu.onnx").write_bytes(b"cut short")
    assert "is damaged" in refusal(stream, bundle=bundle)


def test_a_port_in_use_is_refused_in_one_line(stream):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--http-port" in refusal(stream, http_port=taken.getsockname()[1])


@pytest.mark.parametrize("kind", [ResourceType.TOPIC, ResourceType.GROUP], ids=["topic", "group"])
def test_missing_access_is_refused_by_name(stream, kind):
    name = stream.input if kind == ResourceType.TOPIC else stream.group
    allow_only(stream.broker, (kind, name, AclOperation.ALL), user="someone-else")
    with Serve(stream, **signed_in(stream.broker)) as serve:
        assert serve.wait(120) == 1
        last = serve.log.splitlines()[-1]
    assert name in last
    assert "access" in last


def test_the_documented_access_is_enough_even_without_the_topics_configs(stream):
    allow_only(
        stream.broker,
        (ResourceType.GROUP, stream.group, AclOperation.READ),
        (ResourceType.TOPIC, stream.input, AclOperation.READ),
        (ResourceType.TOPIC, stream.output, AclOperation.WRITE),
        (ResourceType.TOPIC, stream.dead, AclOperation.WRITE),
        (ResourceType.TRANSACTIONAL_ID, f"{stream.group}/", AclOperation.WRITE),
    )
    stream.feed(50)
    with Serve(stream, delivery="exactly-once", **signed_in(stream.broker)) as serve:
        audit(stream).check("exactly-once")
        assert "assuming Kafka's defaults" in serve.log


def test_every_setting_is_in_the_help_and_in_the_docs():
    shown = CliRunner().invoke(main, ["serve", "--help"]).output
    documented = (ROOT / "docs/serving.md").read_text()
    for name in ServeSettings.model_fields:
        assert f"{flag(name)} " in shown
        assert f"`{flag(name)}`" in documented
