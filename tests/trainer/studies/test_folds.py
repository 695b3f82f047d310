from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewlens.trainer.corpus import Corpus, DataError, duplicate_key
from reviewlens.trainer.studies.catalogue import load_study
from reviewlens.trainer.studies.folds import draw_sample
from tests.trainer.reviews import corpus, examples


def keys(sample, rows):
    return {duplicate_key(text) for text in sample.texts(rows)}


@settings(max_examples=6)
@given(st.integers(0, 99), st.sampled_from(["usefulness", "complexity"]))
def test_no_text_is_on_two_sides_of_a_fold(seed, task):
    rows = examples(300, seed)
    shouted = [replace(example, text=example.text.upper() + "!!") for example in rows]
    leaky = Corpus([*rows, *shouted[:150]], shouted[150:200], shouted[180:240], shouted[240:])
    sample = draw_sample(load_study(task), leaky, "all")
    for fold in sample.folds:
        train, validation, held_out = (keys(sample, part) for part in fold)
        assert not (train & validation or train & held_out or validation & held_out)
        assert not held_out & set(map(duplicate_key, sample.spare_texts))


def test_five_stratified_folds_hold_out_each_stated_training_review_once(sample):
    stated = [
        example.text
        for example in corpus(700).train
        if example.labels["complexity"] and "language=en" in example.groups
    ]
    held_out = [text for fold in sample.folds for text in sample.texts(fold.held_out)]
    assert len(sample.folds) == 5
    assert sorted(held_out) == sorted(stated)
    shares = [sample.labels[fold.held_out].mean() for fold in sample.folds]
    assert np.ptp(shares) < 0.1


def test_usefulness_is_judged_on_the_given_test_set():
    given = corpus()
    sample = draw_sample(load_study("usefulness"), given, "all")
    [fold] = sample.folds
    assert sample.texts(fold.held_out) == [example.text for example in given.test]
    assert sample.labels[fold.held_out].tolist() == [e.labels["usefulness"] for e in given.test]


def test_data_without_the_papers_group_is_told_how_to_go_on():
    with pytest.raises(DataError, match=r"0 distinct 'useless' .* --group all"):
        draw_sample(load_study("usefulness"), corpus(), "source=eticaret")
