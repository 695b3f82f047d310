"""One Apache Kafka node in KRaft mode, with a listener for each kind of security."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from functools import cache

import jgo
import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from cryptography.hazmat.primitives import serialization

from tests.kafka.waiting import free_ports, until

ARTIFACT = "org.apache.kafka:kafka_2.13:4.4.0"
USER, PASSWORD = "lens", "correct-horse-battery"
QUIET = {"log_level": 0}

_LISTENERS = {
    "PLAIN": "PLAINTEXT",
    "TLS": "SSL",
    "MTLS": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASLTLS": "SASL_SSL",
    "CONTROLLER": "PLAINTEXT",
}
_MODULES = "org.apache.kafka.common.security"
_LOGINS = {
    "PLAIN": f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
    "SCRAM-SHA-256": f"{_MODULES}.scram.ScramLoginModule required;",
    "SCRAM-SHA-512": f"{_MODULES}.scram.ScramLoginModule required;",
    "OAUTHBEARER": f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required "
    'unsecuredLoginStringClaim_sub="broker";',
}


class BrokerError(Exception):
    """Kafka cannot be run here."""


@cache
def _java():
    if not shutil.which("java"):
        raise BrokerError("Apache Kafka needs Java 17 or later: install it and put java on PATH")
    classpath = os.pathsep.join(map(str, jgo.build(ARTIFACT).all_jars))
    # A small heap and the quick compiler alone leave the cores to the code under test.
    return ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classpath]


class Broker:
    """Keeps its data and certificates in `folder`. Every listener is on the loopback address."""

    def __init__(self, folder, port=None):
        self.folder = folder
        self._ports = dict(zip(_LISTENERS, free_ports(len(_LISTENERS)), strict=True))
        self._ports["PLAIN"] = port or self._ports["PLAIN"]
        self.address = self.listener("PLAIN")
        self.authority = trustme.CA()
        self.ca_file = folder / "ca.pem"
        self._config = folder / "server.properties"

    def __enter__(self):
        _java()
        if self._listens():
            raise BrokerError(f"something already listens on {self.address}: stop it first")
        self._configure()
        users = [f"--add-scram=SCRAM-SHA-{n}=[name={USER},password={PASSWORD}]" for n in (256, 512)]
        formatting = self._launch(
            "kafka.tools.StorageTool", "format", "-t", "reviewlens", "-c", self._config, *users
        )
        if formatting.wait():
            raise self._failure()
        self._start()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def listener(self, name):
        return f"127.0.0.1:{self._ports[name]}"

    def create_topics(self, *topics):
        for future in self.admin.create_topics(list(topics)).values():
            future.result()
        for topic in topics:
            until(lambda topic=topic: self._serves(topic))

    def restart(self):
        """Kill the broker and start it again on the same data."""
        self.__exit__()
        self._start()

    @contextmanager
    def frozen(self):
        """Connections stay open and nothing answers."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def wait(self):
        self._process.wait()

    def _start(self):
        self._process = self._launch("kafka.Kafka", self._config)
        try:
            until(lambda: self._process.poll() is not None or self._listens())
            if self._process.poll() is not None:
                raise self._failure()
            self.admin = AdminClient({"bootstrap.servers": self.address, **QUIET})
            until(self._coordinates)
        except BaseException:
            self.__exit__()
            raise

    def _launch(self, *arguments):
        with (self.folder / "kafka.log").open("a") as log:
            return subprocess.Popen([*_java(), *arguments], stdout=log, stderr=log)

    def _failure(self):
        output = (self.folder / "kafka.log").read_text()[-2000:]
        return BrokerError(f"Apache Kafka did not start (it needs Java 17 or later):\n{output}")

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._ports["PLAIN"])) == 0

    def _coordinates(self):
        """Groups are the last thing that a broker gets ready for."""
        [answer] = self.admin.describe_consumer_groups(["any"]).values()
        return answer.exception() is None

    def _serves(self, topic):
        try:
            known = self.admin.list_topics(timeout=5).topics.get(topic.topic)
        except KafkaException:
            return False
        return (
            known and sum(p.leader >= 0 for p in known.partitions.values()) == topic.num_partitions
        )

    def _configure(self):
        self.authority.cert_pem.write_to_path(self.ca_file)
        keystore = self.folder / "broker.pem"
        keystore.write_bytes(certificate_pem(self.authority, "127.0.0.1"))
        addresses = [f"{name}://{self.listener(name)}" for name in _LISTENERS]
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": (self.folder / "data").as_posix(),
            "controller.quorum.voters": f"1@{self.listener('CONTROLLER')}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAIN",
            "listeners": ",".join(addresses),
            "listener.security.protocol.map": ",".join(map(":".join, _LISTENERS.items())),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore.as_posix(),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file.as_posix(),
            "listener.name.mtls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(_LOGINS),
            **{
                f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config": login
                for listener in ("sasl", "sasltls")
                for mechanism, login in _LOGINS.items()
            },
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 3000,
            "num.network.threads": 1,
            "log.cleaner.dedupe.buffer.size": 2**22,
        }
        self._config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def certificate_pem(authority, name, password=None):
    """A certificate with its key in PKCS #8, the only form that Kafka reads."""
    issued = authority.issue_cert(name)
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    encryption = (
        serialization.BestAvailableEncryption(password.encode())
        if password
        else serialization.NoEncryption()
    )
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )
    return pem + issued.cert_chain_pems[0].bytes()
