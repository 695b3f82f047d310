import os
import subprocess
import sys

import pytest

from tests.kafka.audit import audit
from tests.kafka.hosts import ROOT, attached


def test_missing_java_gets_one_line(tmp_path):
    command = [sys.executable, "-m", "tests.kafka"]
    environ = {**os.environ, "PATH": str(tmp_path)}
    result = subprocess.run(command, env=environ, cwd=ROOT, capture_output=True, text=True)

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert "needs Java" in line


def test_the_audit_sees_duplicates_strays_and_disorder(stream, scorer):
    stream.feed(3, key=b"same", partition=0)
    forger = stream.producer()
    for offset in (2, 99):
        forger.produce(
            stream.output, f'{{"source": {{"partition": 0, "offset": {offset}}}}}', "same"
        )
    place = {"reviewlens-partition": "0", "reviewlens-offset": "1"}
    forger.produce(stream.dead, "forged", headers=place)
    forger.flush()

    with attached(stream, scorer):
        found = audit(stream)

    assert (found.lost, found.invented, found.on_both_topics, found.duplicates) == (0, 1, 1, 2)
    assert found.out_of_order
    with pytest.raises(AssertionError):
        found.check("at-least-once")
