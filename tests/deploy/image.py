"""A Dockerfile's stages, carried out in a folder for want of a container engine.

The running Python stands in for the base image. Any instruction not known here is an error.
"""

import json
import os
import re
import shlex
import shutil
import venv
from string import Template

from tests.deploy.tools import ROOT, run


def read_stages():
    """Each stage's instructions, those of the stages that it extends first."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            parent, name = rest.split(" AS ")
            stages[name] = steps = list(stages.get(parent, []))
        elif word not in ("", "#"):
            steps.append((word, rest))
    return stages


class Image:
    """Every stage is built at one path, since the scripts that it installs name that path."""

    def __init__(self, folder, target):
        self._folder, self.root = folder, folder / "root"
        self._copy_context()
        venv.create(folder / "base", symlinks=True, with_pip=True)
        stages = read_stages()
        for source in re.findall(r"--from=(\S+)", " ".join(rest for _, rest in stages[target])):
            self._build(stages[source])
            self.root.rename(folder / source)
        self._build(stages[target])

    def run(self, *arguments):
        """What `docker run IMAGE ARGUMENTS` prints. It sees no variable but the image's own."""
        return run(*self._entrypoint, *arguments, cwd=self._cwd, env=self.variables)

    def _copy_context(self):
        context, rules = self._folder / "context", (ROOT / ".dockerignore").read_text().splitlines()
        context.mkdir()
        for name in [rule[1:] for rule in rules if rule.startswith("!")]:
            _copy(ROOT / name, context / name)

    def _build(self, steps):
        self.root.mkdir()
        self._cwd = self.root
        self.variables = {"PATH": f"{self._folder / 'base' / 'bin'}:{os.defpath}"}
        for word, rest in steps:
            rebased = re.sub(r"(?<![^ =])/", f"{self.root}/", rest)
            if word == "RUN":
                # The caller's variables say how to reach the package index.
                run("/bin/sh", "-c", rebased, cwd=self._cwd, env=os.environ | self.variables)
            elif word == "ENV":
                pairs = shlex.split(Template(rebased).substitute(self.variables))
                self.variables |= dict(pair.split("=", 1) for pair in pairs)
            elif word == "WORKDIR":
                self._cwd /= rebased
                self._cwd.mkdir(parents=True)
            elif word == "COPY":
                self._copy_files(*rest.split())
            elif word == "ENTRYPOINT":
                self._entrypoint = json.loads(rest)
            else:
                assert word in ("USER", "CMD"), f"{word} is not carried out"

    def _copy_files(self, *words):
        *sources, target = words
        if sources[0].startswith("--from="):
            stage, source = sources[0].removeprefix("--from="), sources[1]
            _copy(self._folder / stage / source.lstrip("/"), self.root / target.lstrip("/"))
        else:
            for source in sources:
                _copy(self._folder / "context" / source, self._cwd / target / source)


def _copy(source, target):
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        run("cp", "-a", "--remove-destination", f"{source}/.", target)
    else:
        shutil.copy(source, target)
