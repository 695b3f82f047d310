import gzip
import json
import os
import pty
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from reviewlens.files.reading import Row, read_reviews
from reviewlens.files.scoring import score_rows
from reviewlens.schemas.events import Event
from reviewlens.schemas.reviews import Review, ReviewFields

TEXTS = ["Setup took three hours.", "Şarjı iki gün gidiyor.", "Thanks"]
CSV = "Review ID;Yorum;stars\n" + "".join(f"00{n};{text};5\n" for n, text in enumerate(TEXTS))


def events(output):
    return [Event.model_validate_json(line) for line in output.splitlines()]


@contextmanager
def process(*words, **streams):
    """`reviewlens score`, killed if it hangs."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [sys.executable, "-m", "reviewlens", "score", *map(str, words)]
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as running:
        deadline = threading.Timer(120, running.kill)
        deadline.start()
        try:
            yield running
        finally:
            deadline.cancel()
            running.kill()


def on_a_terminal(stream, *words):
    ours, theirs = pty.openpty()
    shown = b""
    with process(*words, **{stream: theirs}):
        os.close(theirs)
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


def test_a_file_becomes_the_scorers_results_in_order(cli, scorer):
    Path("in.csv").write_text(CSV, encoding="cp1254")
    run = cli("score", "in.csv")
    scored = events(run.stdout)
    assert (run.exit_code, run.stderr) == (0, "")
    assert [(e.review_id, e.text, e.extra, e.source) for e in scored] == [
        (f"00{n}", text, {"stars": "5"}, None) for n, text in enumerate(TEXTS)
    ]
    expected = [result.usefulness.score for result in scorer.score(TEXTS)]
    assert [e.usefulness.score for e in scored] == pytest.approx(expected, abs=0.005)


def test_order_holds_across_chunks_and_equal_rows_get_their_own_ids(cli):
    Path("in.jsonl").write_text("".join(f'{{"text": "", "n": {n // 2}}}\n' for n in range(5000)))
    scored = events(cli("score", "in.jsonl").stdout)
    assert [e.extra["n"] for e in scored] == [n // 2 for n in range(5000)]
    assert len({e.event_id for e in scored}) == 5000


def test_an_event_id_follows_the_content_and_not_how_it_was_saved(cli):
    Path("a.csv").write_text("text,stars\nFine,5\nFine,4\n")
    Path("b.csv").write_text("Export\n\nSTARS;TEXT\n5;Fine\n3;Fine\n", encoding="utf-16")
    a, b = (events(cli("score", name).stdout) for name in ("a.csv", "b.csv"))
    assert a[0].event_id == b[0].event_id
    assert a[1].event_id != b[1].event_id


def test_a_bad_row_is_named_and_the_rest_are_written(cli):
    Path("in.jsonl").write_text('{"text": "a", "mail": "m", "n": 1}\nsecret\n{"text": "b"}\n')
    run = cli("score", "in.jsonl", "-o", "out.jsonl", "--keep-fields", "n")
    assert (run.exit_code, run.stdout) == (1, "")
    assert "in.jsonl, row 2: not_json" in run.stderr
    assert "secret" not in run.stderr
    written = events(Path("out.jsonl").read_text())
    assert [(e.text, e.extra) for e in written] == [("a", {"n": 1}), ("b", {})]


def test_a_file_that_breaks_gives_the_rows_before_it_but_no_output_file(cli):
    Path("in.json").write_text('[{"text": "a"}, {"text": ')
    run = cli("score", "in.json")
    assert (run.exit_code, [e.text for e in events(run.stdout)]) == (1, ["a"])
    assert "in.json: its JSON breaks at row 2" in run.stderr
    assert cli("score", "in.json", "-o", "out.csv").exit_code == 1
    assert not Path("out.csv").exists()


def test_an_empty_file_is_pointed_out(cli):
    Path("in.csv").touch()
    assert cli("score", "in.csv").stderr == "in.csv has no rows.\n"


def test_a_kept_field_that_no_row_has_is_pointed_out(cli):
    Path("in.jsonl").write_text('{"text": ""}\n{"text": "", "Stars": 5}\n')
    run = cli("score", "in.jsonl", "--keep-fields", "stars, ratings")
    assert run.stderr == "No review in in.jsonl has 'ratings'; check --keep-fields.\n"
    assert [e.extra for e in events(run.stdout)] == [{}, {"stars": 5}]


def test_the_input_is_never_overwritten(cli):
    Path("in.csv").write_text(CSV, encoding="utf-8")
    run = cli("score", "in.csv", "-o", "./in.csv")
    assert (run.exit_code, Path("in.csv").read_text(encoding="utf-8")) == (2, CSV)


def test_reading_stays_a_bounded_way_ahead_of_a_slow_writer():
    numbers = count()
    endless = (Row(n, Review(None), {}, ReviewFields()) for n in numbers)
    chunks = score_rows(endless, "starter", "cpu")
    written = sum(len(next(chunks)) for _ in range(20))
    assert next(numbers) - written < 8000
    chunks.close()


@pytest.mark.parametrize(("header", "row"), [("", '{"text": "%s"}\n'), ("text,n\n", "%s,1\n")])
def test_a_slow_pipe_is_answered_line_by_line(header, row):
    with process("-", stdin=subprocess.PIPE) as running:
        running.stdin.write(header.encode())
        for text in TEXTS:
            running.stdin.write((row % text).encode())
            running.stdin.flush()
            assert json.loads(running.stdout.readline())["text"] == text
        running.stdin.close()
        assert running.wait() == 0


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": ""}\n' * 20_000)
    with process(tmp_path / "in.jsonl") as running:
        running.stdout.readline()
        running.stdout.close()
        assert running.stderr.read() == b""


def test_a_zipped_workbook_can_come_down_a_pipe(cli):
    Path("in.csv").write_text(CSV, encoding="utf-8")
    cli("score", "in.csv", "-o", "out.xlsx")
    with process("-", stdin=subprocess.PIPE) as running:
        output, _ = running.communicate(gzip.compress(Path("out.xlsx").read_bytes()))
    assert [e.text for e in events(output)] == TEXTS


def test_a_terminal_gets_a_table_in_which_escape_codes_are_text(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": "\x1b]0;x\x07[red]Sturdy"}))
    shown = on_a_terminal("stdout", tmp_path / "in.jsonl")
    assert "Usefulness" in shown
    assert "␛]0;x␇[red]Sturdy" in shown


def test_a_terminal_gets_a_progress_bar_while_a_file_is_written(tmp_path):
    (tmp_path / "in.csv").write_text(CSV, encoding="utf-8")
    assert "100%" in on_a_terminal("stderr", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert [row.review.text for row in read_reviews(tmp_path / "out.csv")] == TEXTS
