"""The pass rates of the behavioural suite."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.quality.tables import LANGUAGES, table
from reviewlens import Scorer
from tests.behaviour.cases import cases, faults


def report(scorer: Scorer) -> Iterator[str]:
    """The cases passed of each kind and language, then those that failed."""
    every = list(cases())
    failed = faults(scorer, every)
    total = Counter((case.kind, case.language) for case in every)
    passed = Counter((case.kind, case.language) for case in every if case not in failed)
    yield table(
        ["Cases passed", *LANGUAGES.values()],
        (
            [kind, *(f"{passed[kind, code]} of {total[kind, code]}" for code in LANGUAGES)]
            for kind in dict.fromkeys(case.kind for case in every)
        ),
    )
    if failed:
        yield "\n".join(
            f"- {case.kind}, `{case.label}` but {fault}: {case.about}"
            for case, fault in failed.items()
        )
