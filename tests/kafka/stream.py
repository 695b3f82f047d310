"""Three topics and a group of one test's own, written and read with librdkafka."""

import itertools
import json
import threading
import uuid
from contextlib import contextmanager

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from reviewlens.demo.round_trip import sample_reviews
from tests.kafka.broker import QUIET
from tests.kafka.waiting import until

TEXTS = [json.loads(review)["text"] for review in sample_reviews()]
_KEYS = 23


class Stream:
    """`configs` maps `input`, `output` or `dead` to that topic's settings."""

    def __init__(self, broker, partitions=3, **configs):
        self.broker = broker
        self.partitions = partitions
        self.group = name = uuid.uuid4().hex[:12]
        self.input, self.output, self.dead = f"{name}.new", f"{name}.enriched", f"{name}.dead"
        broker.create_topics(
            NewTopic(self.input, partitions, config=configs.get("input", {})),
            NewTopic(self.output, 2, config=configs.get("output", {})),
            NewTopic(self.dead, 1, config=configs.get("dead", {})),
        )
        self._serial = itertools.count()
        self._producer = self.producer()
        # It never joins the group. The admin client's call for offsets can crash the process
        # while a broker restarts.
        self._observer = self._consumer({"group.id": self.group})

    @property
    def settings(self):
        return {
            "group": self.group,
            "input_topic": self.input,
            "output_topic": self.output,
            "dead_letter_topic": self.dead,
        }

    def producer(self, **config):
        return Producer(
            {
                "bootstrap.servers": self.broker.address,
                "enable.idempotence": True,
                "message.max.bytes": 10_000_000,
                "reconnect.backoff.max.ms": 500,
                **QUIET,
                **config,
            }
        )

    def send(self, *records, producer=None):
        """Write records, each given as the arguments of `Producer.produce`."""
        producer = self._producer if producer is None else producer
        reports = []
        for record in records:
            producer.produce(self.input, on_delivery=lambda e, _: reports.append(e), **record)
        producer.flush()
        assert reports == [None] * len(records), next(filter(None, reports))

    def reviews(self, count, **record):
        """Keyed reviews, of which every 50th is not JSON."""
        return [
            {
                "key": b"key-%d" % (n % _KEYS),
                "value": json.dumps({"review_id": n, "text": TEXTS[n % len(TEXTS)]})
                if n % 50 != 49
                else "not JSON",
                **record,
            }
            for n in itertools.islice(self._serial, count)
        ]

    def feed(self, count, **record):
        self.send(*self.reviews(count, **record))

    @contextmanager
    def flowing(self):
        """A steady trickle of reviews, so that a fault always meets work in flight."""
        done = threading.Event()

        def trickle():
            while not done.wait(0.05):
                self.feed(10)

        thread = threading.Thread(target=trickle)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def read(self, topic, isolation="read_committed"):
        """Everything on a topic now, in each partition's order."""
        with self._consumer({"isolation.level": isolation}) as consumer:
            partitions = consumer.list_topics(topic, timeout=60).topics[topic].partitions
            consumer.assign([TopicPartition(topic, at, 0) for at in partitions])
            records, unfinished = [], set(partitions)
            while unfinished:
                message = until(lambda: [m] if (m := consumer.poll(1)) is not None else None)[0]
                if message.error() is None:
                    records.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
            return records

    def events(self):
        return [json.loads(r.value()) for r in self.read(self.output) if r.value() is not None]

    def committed(self):
        """The group's offset in each partition that has one."""
        partitions = [TopicPartition(self.input, at) for at in range(self.partitions)]
        answers = self._observer.committed(partitions, timeout=60)
        return {at.partition: at.offset for at in answers if at.offset >= 0}

    def move_offset(self, partition, offset):
        place = TopicPartition(self.input, partition, offset)
        self._observer.commit(offsets=[place], asynchronous=False)

    def members(self):
        """The id of each member that has partitions."""
        group = self.broker.admin.describe_consumer_groups([self.group])[self.group].result()
        return [member.member_id for member in group.members if member.assignment.topic_partitions]

    def progress(self):
        """The sum of the committed offsets, or 0 while the broker cannot say."""
        try:
            return sum(self.committed().values())
        except KafkaException:
            return 0

    def advance(self, offsets=20):
        """Wait for the group to commit that much more."""
        start = until(self.progress)
        until(lambda: self.progress() >= start + offsets)

    def settle(self, seconds=120):
        """Wait for the group to commit all the input, and for its last results to be visible."""
        total = sum(self._ends(self._observer, self.input))
        until(lambda: self.progress() >= total, seconds)
        with self._consumer({"isolation.level": "read_committed"}) as stable:
            for topic in (self.output, self.dead):
                until(lambda t=topic: self._ends(stable, t) == self._ends(self._observer, t))

    def configure(self, topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.broker.admin.incremental_alter_configs([resource])[resource].result()
        describe = self.broker.admin.describe_configs
        until(lambda: describe([resource])[resource].result()[name].value == str(value))

    def _ends(self, consumer, topic):
        partitions = consumer.list_topics(topic, timeout=60).topics[topic].partitions
        return [
            consumer.get_watermark_offsets(TopicPartition(topic, at), timeout=60)[1]
            for at in sorted(partitions)
        ]

    def _consumer(self, config):
        return Consumer(
            {
                "bootstrap.servers": self.broker.address,
                "group.id": "audit",
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest",
                "enable.partition.eof": True,
                "isolation.level": "read_uncommitted",
                "fetch.wait.max.ms": 10,
                "reconnect.backoff.max.ms": 500,
                **QUIET,
                **config,
            }
        )
