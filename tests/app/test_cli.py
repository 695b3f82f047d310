import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("words", "shown"),
    [(["train", "--help"], b"Faydal?=useful"), (["explain", "Şarjı uzun 😀"], b"?arj? uzun ?")],
    ids=["help", "review"],
)
def test_a_letter_that_the_output_cannot_encode_is_replaced(words, shown):
    command = [sys.executable, "-m", "reviewlens", *words]
    assert shown in subprocess.check_output(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
