"""Timing the commands that need no broker, from outside."""

import csv
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

_REVIEWLENS = (sys.executable, "-m", "reviewlens")
# More events than a pipe holds, so the process is still there to be asked for its memory.
_UNREAD_EVENTS = 500


def peak_megabytes(pid: int) -> float:
    """The most memory that a running process has held."""
    [peak] = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(peak) * 1024 / 1e6


def time_help() -> float:
    """Seconds for `reviewlens --help`."""
    start = time.perf_counter()
    subprocess.run([*_REVIEWLENS, "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


def time_score(texts: Sequence[str], count: int, *options: str) -> tuple[float, float, float]:
    """`reviewlens score` on a CSV file of `texts` repeated to `count` rows: reviews a second with
    start-up included, then its peak memory a fifth of the way through and at the end."""
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "reviews.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("review_id", "text"), *enumerate(islice(cycle(texts), count))]
            )
        start = time.perf_counter()
        command = [*_REVIEWLENS, "score", path, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as score:
            assert score.stdout
            peaks = [
                peak_megabytes(score.pid)
                for number, _ in enumerate(score.stdout)
                if number in (count // 5, count - _UNREAD_EVENTS)
            ]
        seconds = time.perf_counter() - start
    if score.returncode:
        raise SystemExit("reviewlens score failed; its error is above")
    return count / seconds, peaks[0], peaks[1]
