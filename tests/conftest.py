import pytest
from hypothesis import settings

from reviewlens import Scorer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scorer():
    with Scorer.load() as loaded:
        yield loaded
