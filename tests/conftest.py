import pytest
from hypothesis import settings

from reviewlens import Scorer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scorer():
    with Scorer.load() as loaded:
        yield loaded


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Apache Kafka, started by the first test that needs it."""
    from tests.kafka.broker import Broker, BrokerError

    try:
        with Broker(tmp_path_factory.mktemp("kafka")) as started:
            yield started
    except BrokerError as error:
        pytest.exit(str(error), returncode=1)


@pytest.fixture
def stream(broker):
    from tests.kafka.stream import Stream

    return Stream(broker)
