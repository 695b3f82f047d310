"""Each kind of security, against the real broker."""

import base64
import json
import threading
import time

import pytest
import trustme
from faststream import FastStream

from reviewlens import ReviewlensError, attach
from reviewlens.consumer.settings import ServeSettings
from reviewlens.serving.connection import kafka_broker
from tests.kafka.audit import audit
from tests.kafka.broker import PASSWORD, USER, certificate_pem
from tests.kafka.hosts import running


def token(seconds=3600):
    """An unsigned JWT, which the test broker's default validator accepts."""
    parts = {"alg": "none"}, {"sub": USER, "iat": time.time() - 60, "exp": time.time() + seconds}
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts]
    return b".".join([*encoded, b""]).decode()


def failing_token():
    raise RuntimeError("hunter2")


def hanging_token():
    threading.Event().wait()


@pytest.fixture
def ways(broker, tmp_path):
    def file(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    def on(listener, protocol):
        trust = {"ssl_ca_file": broker.ca_file} if "SSL" in protocol else {}
        return {
            "bootstrap_servers": broker.listener(listener),
            "security_protocol": protocol,
            **trust,
        }

    password = {"sasl_username": USER, "sasl_password_file": file("p", f"{PASSWORD}\n".encode())}
    scram = on("SASLTLS", "SASL_SSL") | password
    bearer = on("SASLTLS", "SASL_SSL") | {"sasl_mechanism": "OAUTHBEARER"}
    mutual = on("MTLS", "SSL") | {
        "ssl_cert_file": file("client.pem", certificate_pem(broker.authority, USER, "key-word")),
        "ssl_key_password_file": file("key-password", b"key-word\r\n"),
    }
    stranger = file("stranger.pem", certificate_pem(trustme.CA(), USER, "key-word"))
    return {
        "tls": on("TLS", "SSL"),
        "mutual-tls": mutual,
        "plain": on("SASL", "SASL_PLAINTEXT") | password,
        "scram-256": scram | {"sasl_mechanism": "SCRAM-SHA-256"},
        "scram-512": scram | {"sasl_mechanism": "SCRAM-SHA-512"},
        "token-file": bearer | {"sasl_token_file": file("token", token().encode())},
        "token-provider": bearer | {"sasl_token_provider": f"{__name__}:token"},
        "untrusted-broker": on("TLS", "SSL") | {"ssl_ca_file": None},
        "wrong-host-name": on("TLS", "SSL")
        | {"bootstrap_servers": broker.listener("TLS").replace("127.0.0.1", "localhost")},
        "no-client-certificate": on("MTLS", "SSL"),
        "untrusted-client": mutual | {"ssl_cert_file": stranger},
        "no-key-password": mutual | {"ssl_key_password_file": None},
        "plaintext-to-tls": on("TLS", "PLAINTEXT"),
        "plaintext-to-sasl": on("SASL", "PLAINTEXT"),
        "sasl-to-plaintext": on("PLAIN", "SASL_PLAINTEXT") | password,
        "wrong-scram-password": scram
        | {"sasl_mechanism": "SCRAM-SHA-512", "sasl_password_file": file("wrong", b"hunter2")},
        "expired-token": bearer | {"sasl_token_file": file("expired", token(-30).encode())},
        "failing-provider": bearer | {"sasl_token_provider": f"{__name__}:failing_token"},
        "hanging-provider": bearer | {"sasl_token_provider": f"{__name__}:hanging_token"},
    }


def consume(stream, scorer, way):
    app = FastStream(kafka_broker(ServeSettings.load(way)), logger=None)
    service = attach(app, scorer=scorer, delivery="exactly-once", **stream.settings)
    stream.feed(50)
    with running(app) as portal:
        portal.call(service.ready)
        return audit(stream)


@pytest.mark.parametrize(
    "way", ["tls", "mutual-tls", "plain", "scram-256", "scram-512", "token-file", "token-provider"]
)
def test_reviews_flow_over_a_secured_connection(stream, scorer, ways, way):
    consume(stream, scorer, ways[way]).check("exactly-once")


@pytest.mark.parametrize(
    ("way", "advice"),
    [
        ("untrusted-broker", "--ssl-ca-file"),
        ("wrong-host-name", "Hostname mismatch"),
        ("no-client-certificate", "client's certificate"),
        ("untrusted-client", "client's certificate"),
        ("no-key-password", "key's password"),
        ("plaintext-to-tls", "--security-protocol"),
        ("plaintext-to-sasl", "--security-protocol"),
        ("sasl-to-plaintext", "--security-protocol"),
        ("wrong-scram-password", "refused the credentials"),
        ("expired-token", "token"),
        ("failing-provider", "cannot get an OAUTHBEARER token"),
    ],
)
def test_a_connection_that_cannot_be_trusted_or_signed_in_is_refused(
    stream, scorer, ways, way, advice
):
    with pytest.raises(ReviewlensError, match=advice) as refusal:
        consume(stream, scorer, ways[way])
    assert "hunter2" not in str(refusal.value)


def test_a_token_provider_that_hangs_is_refused(stream, scorer, ways, monkeypatch):
    monkeypatch.setattr("reviewlens.serving.connection._TOKEN_SECONDS", 0.1)
    with pytest.raises(ReviewlensError, match=r"OAUTHBEARER token \(TimeoutError"):
        consume(stream, scorer, ways["hanging-provider"])
