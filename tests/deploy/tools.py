"""Running the programs that `make test-helm` installs."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".cache" / "cluster-tools" / "bin"


class ToolError(Exception):
    """A program failed. The message is what it wrote."""


def run(*command, **options):
    """The standard output of a command that succeeds."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise ToolError(done.stderr + done.stdout)
    return done.stdout
