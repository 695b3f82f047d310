import os
import shutil
import subprocess
import sysconfig

import pytest

SCRIPT = """
eval "$(_REVIEWLENS_COMPLETE=bash_source reviewlens)"
COMP_WORDS=(reviewlens "$@") COMP_CWORD=$#
_reviewlens_completion reviewlens
echo "${COMPREPLY[@]}"
"""


@pytest.mark.skipif(not shutil.which("bash"), reason="no bash on PATH")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sc", "score schema"), ("score --te", "--text-field"), ("report --device cu", "cuda")],
)
def test_bash_completes_commands_flags_and_choices(typed, offered):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = ["bash", "-c", SCRIPT, "bash", *typed.split()]
    shown = subprocess.check_output(command, env=os.environ | {"PATH": path}, text=True)
    assert shown.strip() == offered
