"""`make kafka`: a broker on 127.0.0.1:9092 with the three default topics, until stopped."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka.admin import NewTopic

from reviewlens.consumer.settings import Settings
from tests.kafka.broker import Broker, BrokerError

defaults = Settings()
topics = [defaults.input_topic, defaults.output_topic, defaults.dead_letter_topic]
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with (
        suppress(KeyboardInterrupt),
        TemporaryDirectory(prefix="reviewlens-kafka-") as folder,
        Broker(Path(folder), port=9092) as broker,
    ):
        broker.create_topics(*(NewTopic(topic, 3) for topic in topics))
        print(f"Kafka is on {broker.address} with {', '.join(topics)}.", flush=True)
        print("Ctrl-C stops it and deletes its data.", flush=True)
        broker.wait()
except BrokerError as error:
    sys.exit(str(error))
