import pytest

from reviewlens.trainer.studies.catalogue import load_study
from reviewlens.trainer.studies.folds import draw_sample
from tests.trainer.reviews import corpus


@pytest.fixture(scope="session")
def sample():
    return draw_sample(load_study("complexity"), corpus(700), "language=en")
