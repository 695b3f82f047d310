"""The shipped bundle on the behavioural suite. `make quality` lists the cases that it fails."""

import pytest

from tests.behaviour.cases import cases, faults

CASES = list(cases())
KINDS = list(dict.fromkeys((case.kind, case.language) for case in CASES))


@pytest.mark.parametrize(("kind", "language"), KINDS)
def test_the_starter_misses_at_most_one_case_of_a_kind_and_no_padded_one(scorer, kind, language):
    failed = faults(scorer, [c for c in CASES if (c.kind, c.language) == (kind, language)])
    shown = {case.about: fault for case, fault in failed.items()}
    assert len(failed) <= 1, shown
    assert not any(case.padded for case in failed), shown
