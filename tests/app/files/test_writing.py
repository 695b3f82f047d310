import csv
import json
import os
import stat
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reviewlens.files.reading import read_reviews
from reviewlens.files.writing import write_file
from reviewlens.schemas.errors import ReviewlensError
from tests.app.events import event

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "{=A1}", " =A1", "<r><t>x</t></r>"]


def chunks_of(path, **options):
    return [
        [(row, event(r.text, product=r.product_id, review_id=r.review_id, extra=r.extra))]
        for row in read_reviews(path, **options)
        for r in [row.review]
    ]


def convert(folder, objects, suffix, **options):
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, objects)))
    write_file(chunks_of(folder / "in.jsonl", **options), folder / f"out{suffix}")
    return folder / f"out{suffix}"


def records(path):
    return [row.record for row in read_reviews(path)]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_table_keeps_the_inputs_columns_in_order_before_the_judgements(tmp_path, suffix):
    objects = [
        {"status": "new", "Yorum": "Şarjı uzun", "review_id": "007", "tags": ["a", "ş"]},
        {"Yorum": "Two\nlines", "review_id": 1234567890123456789, "late": "yes"},
    ]
    first, second = records(convert(tmp_path, objects, suffix))
    assert list(first.items())[:6] == [
        ("input_status", "new"),
        ("Yorum", "Şarjı uzun"),
        ("review_id", "007"),
        ("tags", '["a","ş"]'),
        ("late", None),
        ("status", "scored"),
    ]
    assert (second["Yorum"], second["review_id"]) == ("Two\nlines", "1234567890123456789")
    assert (second["late"], float(second["usefulness_score"])) == ("yes", 0.9)


def test_only_the_fields_asked_for_reach_a_table(tmp_path):
    objects = [{"email": "a@example.com", "data": {"body": "Sturdy", "stars": 5, "name": "Ada"}}]
    path = convert(tmp_path, objects, ".parquet", text_field="data.body", keep=("data.stars",))
    [record] = pq.read_table(path).to_pylist()
    assert list(record.items())[:3] == [
        ("data.body", "Sturdy"),
        ("data.stars", 5),
        ("status", "scored"),
    ]


def test_a_formula_stays_text_in_csv(tmp_path):
    objects = [{"text": text, "=A1": "-5"} for text in FORMULAS]
    with convert(tmp_path, objects, ".csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert header[1] == "'=A1"
    assert [row[0].removeprefix("'") for row in rows] == FORMULAS
    assert not any(row[0].lstrip().startswith(("=", "+", "-", "@")) for row in rows)
    assert rows[0][1] == "-5"


@settings(max_examples=15)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1))
@example([*FORMULAS, "\x1b[31m\r\x00", "http://example.com", "007"])
def test_any_text_stays_text_in_a_workbook(tmp_path_factory, texts):
    path = convert(tmp_path_factory.mktemp("xlsx"), [{"text": text} for text in texts], ".xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    assert [record["text"] for record in records(path)] == texts


def test_parquet_columns_keep_their_type_unless_it_is_mixed(tmp_path):
    objects = [
        {"text": "a", "stars": 5, "price": 3, "ok": True, "odd": 1, "big": 2**60, "no": None},
        {"text": "b", "stars": None, "price": 2.5, "ok": False, "odd": "x", "big": 0.5},
    ]
    table = pq.read_table(convert(tmp_path, objects, ".parquet"))
    kinds = ["string", "int64", "double", "bool", "string", "string", "string"]
    assert list(map(str, table.schema.types))[:7] == kinds
    assert table["odd"].to_pylist() == ["1", "x"]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_date_stays_a_date(tmp_path, suffix):
    book = openpyxl.Workbook()
    book.active.append(["text", "day"])
    book.active.append(["Sturdy", date(2026, 3, 1)])
    book.save(tmp_path / "in.xlsx")
    write_file(chunks_of(tmp_path / "in.xlsx"), tmp_path / f"out{suffix}")
    assert records(tmp_path / f"out{suffix}")[0]["day"] == date(2026, 3, 1)


def test_a_cell_too_long_for_a_workbook_is_refused_and_not_cut(tmp_path):
    with pytest.raises(ReviewlensError, match="32,767 characters"):
        convert(tmp_path, [{"text": "a", "html": "x" * 40_000}], ".xlsx")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    path = convert(tmp_path, [{"text": "a"}], suffix)
    before = path.read_bytes()

    def interrupted():
        yield from chunks_of(tmp_path / "in.jsonl")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_file(interrupted(), path)
    assert path.read_bytes() == before
    assert {child.name for child in tmp_path.iterdir()} == {"in.jsonl", path.name}


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_no_reviews_make_a_file_with_no_rows(tmp_path, suffix):
    write_file([], tmp_path / f"out{suffix}")
    assert (tmp_path / f"out{suffix}").exists()
    assert not list(read_reviews(tmp_path / f"out{suffix}", text_field="status"))


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real.jsonl").touch(0o600)
    (tmp_path / "out.jsonl").symlink_to("real.jsonl")
    assert convert(tmp_path, [{"text": "a"}], ".jsonl").is_symlink()
    assert stat.S_IMODE((tmp_path / "real.jsonl").stat().st_mode) == 0o600
    assert records(tmp_path / "real.jsonl")[0]["text"] == "a"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_a_full_disk_is_one_of_our_errors(tmp_path, suffix):
    (tmp_path / f"out{suffix}").symlink_to("/dev/full")
    with pytest.raises(ReviewlensError, match="No space left"):
        convert(tmp_path, [{"text": "a"}], suffix)


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "out.jsonl")
    end = os.open(tmp_path / "out.jsonl", os.O_RDONLY | os.O_NONBLOCK)
    convert(tmp_path, [{"text": "a"}], ".jsonl")
    assert json.loads(os.read(end, 10_000))["text"] == "a"
    os.close(end)


@pytest.mark.parametrize(("name", "cause"), [("a.xml", ".xlsx"), ("no/a.csv", "No such file")])
def test_an_output_that_cannot_be_written_is_refused_before_any_work(tmp_path, name, cause):
    chunks = iter([[]])
    with pytest.raises(ReviewlensError, match=cause):
        write_file(chunks, tmp_path / name)
    assert list(chunks) == [[]]
