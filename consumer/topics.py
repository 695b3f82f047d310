"""The check at start-up: a broker answers, the topics exist, and what each will accept."""

import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aiokafka import errors
from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.conn import AIOKafkaConnection, collect_hosts, create_conn
from aiokafka.protocol.admin import DescribeConfigsRequest
from aiokafka.protocol.metadata import MetadataRequest

from reviewlens.consumer.logs import describe, log
from reviewlens.consumer.settings import Settings, flag
from reviewlens.schemas.errors import ReviewlensError

Connection = Mapping[str, Any]
"""The arguments that tell an aiokafka client where the brokers are and how to sign in."""

_TIMEOUT_MS = 10_000
# Kafka 4's defaults, for a topic whose own settings may not be read.
_DEFAULTS = {
    "max.message.bytes": "1048588",
    "cleanup.policy": "delete",
    "message.timestamp.before.max.ms": str(2**63 - 1),
    "message.timestamp.after.max.ms": "3600000",
}


class StartupError(ReviewlensError):
    """The brokers, the credentials or the topics are not as the settings say."""


@dataclass(frozen=True, slots=True)
class Destination:
    """A topic that is written to, and the records that it would refuse."""

    name: str
    max_bytes: int
    compacted: bool
    max_age_ms: int
    max_lead_ms: int

    def timestamp(self, wanted: int) -> int:
        """`wanted` if the topic accepts it, and otherwise the present."""
        now = int(time.time() * 1000)
        return wanted if max(0, now - self.max_age_ms) <= wanted <= now + self.max_lead_ms else now


async def check_topics(
    connection: Connection, settings: Settings
) -> tuple[Destination, Destination]:
    """The output topic and the dead-letter topic, or `StartupError`."""
    problems = []
    for host, port, _ in collect_hosts(connection["bootstrap_servers"], randomize=False):
        try:
            return await _ask(await _connect(host, port, connection), settings)
        except (OSError, errors.KafkaError) as error:
            problems.append(f"{host}:{port} {_diagnose(error)}")
    raise StartupError("cannot use Kafka: " + "; ".join(problems))


async def _connect(host: str, port: int, connection: Connection) -> AIOKafkaConnection:
    # aiokafka's clients log why a connection failed and raise an error that does not say.
    security = {k: v for k, v in connection.items() if k.startswith(("sasl_", "ssl_", "security_"))}
    return await create_conn(host, port, request_timeout_ms=_TIMEOUT_MS, **security)


async def _ask(broker: AIOKafkaConnection, settings: Settings) -> tuple[Destination, Destination]:
    try:
        for setting in ("input_topic", "output_topic", "dead_letter_topic"):
            await _require(broker, setting, getattr(settings, setting))
        output = await _destination(broker, settings.output_topic, settings.max_record_bytes)
        dead = await _destination(broker, settings.dead_letter_topic, settings.max_record_bytes)
    finally:
        broker.close()
    if dead.compacted:
        raise StartupError(
            f"the dead-letter topic {dead.name} is compacted, so it would drop records; "
            "set its cleanup.policy to delete"
        )
    return output, dead


async def _require(broker: AIOKafkaConnection, setting: str, topic: str) -> None:
    answer = await broker.send(MetadataRequest([topic], allow_auto_topic_creation=False))
    error = errors.for_code(answer.topics[0][0])
    if error is errors.TopicAuthorizationFailedError:
        raise StartupError(f"this user may not see the topic {topic}; grant it access")
    if error in (errors.UnknownTopicOrPartitionError, errors.InvalidTopicError):
        raise StartupError(f"the topic {topic} does not exist; create it or set {flag(setting)}")


async def _destination(
    broker: AIOKafkaConnection, topic: str, max_bytes: int | None
) -> Destination:
    config = await _read_config(broker, topic)
    if not config and not max_bytes:
        log.warning("cannot read the topic's limits; assuming Kafka's defaults", topic=topic)
    limit = int(config.get("max.message.bytes", max_bytes or _DEFAULTS["max.message.bytes"]))
    config = _DEFAULTS | config
    return Destination(
        name=topic,
        max_bytes=min(limit, max_bytes or limit),
        compacted="compact" in config["cleanup.policy"],
        max_age_ms=int(config["message.timestamp.before.max.ms"]),
        max_lead_ms=int(config["message.timestamp.after.max.ms"]),
    )


async def _read_config(broker: AIOKafkaConnection, topic: str) -> dict[str, str]:
    request = DescribeConfigsRequest([(ConfigResourceType.TOPIC, topic, list(_DEFAULTS))], False)
    try:
        answer = await broker.send(request)
    except errors.IncompatibleBrokerVersion:
        return {}
    *_, entries = answer.resources[0]
    return {name: value for name, value, *_ in entries if value is not None}


def _diagnose(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"has a certificate that fails ({error.verify_message}): check --ssl-ca-file"
        case errors.SaslAuthenticationFailed():
            return "refused the credentials: check the user name and its secret"
        case errors.UnsupportedSaslMechanismError() | errors.IllegalSaslStateError():
            return "does not offer this sign-in: check --security-protocol and --sasl-mechanism"
        case ssl.SSLError() | ConnectionResetError() | errors.KafkaConnectionError():
            return (
                "closed the connection: check --security-protocol, and the client's certificate "
                "or token"
            )
        case OSError():
            return f"does not answer ({describe(error)}): check --bootstrap-servers"
    return f"failed: {describe(error)}"
