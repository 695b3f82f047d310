import csv
import gzip
import io
import json
import zipfile
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from reviewlens.files.columns import USUAL_TEXT_COLUMNS
from reviewlens.files.reading import read_reviews
from reviewlens.files.records import BadFileError
from reviewlens.files.source import MAX_ROW_CHARACTERS
from reviewlens.schemas.reviews import BadReviewError, Review

HEADER = ["review_id", "product_id", "text", "stars"]
ROWS = [
    ["007", "p1", 'Setup took hours, and the "wizard" crashed;\ntwice.', "2"],
    ["1234567890123456789", "p1", "Şarjı iki gün gidiyor, İade etmedim", "5"],
    ["r3", "p2", "NA", "3"],
    ["r4", None, "null", "4"],
    ["r5", "p3", None, "5"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
REVIEWS = [Review(text, rid, product, {"stars": stars}) for rid, product, text, stars in ROWS]


def table(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def json_lines(objects=OBJECTS):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in objects)


def workbook(*sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def parquet(columns):
    out = io.BytesIO()
    pq.write_table(columns, out)
    return out.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("read")

    def rows(content, name="reviews.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_reviews(folder / name, **options))

    return rows


def reviews(rows):
    return [row.review for row in rows]


def outcomes(rows):
    """Each row's number, with its text or the reason why it has none."""
    return [
        (row.number, row.review.reason if isinstance(row.review, Exception) else row.review.text)
        for row in rows
    ]


SAVED = {
    "clean.csv": table(),
    "semicolons.csv": table(delimiter=";"),
    "tabs.tsv": table(delimiter="\t"),
    "bars.txt": table(delimiter="|"),
    "all-quoted.CSV": table(quoting=csv.QUOTE_ALL),
    "bom.csv": table().encode("utf-8-sig"),
    "unicode-text.txt": table(delimiter="\t").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + table()).encode("utf-16-be"),
    "windows.csv": table(delimiter=";").replace("\n", "\r\n").encode("cp1254"),
    "mac.csv": table().replace("\n", "\r"),
    "empty-rows.csv": table([[], HEADER, ROWS[0], [], [None] * 4, [" "], *ROWS[1:], []]),
    "title.csv": "Review\nExported, at noon\n\n" + table(delimiter=";"),
    "label.csv": "Comment,for the March meeting\n" + table(),
    "sep-line.csv": "sep=;\n" + table(delimiter=";"),
    "group-labels.csv": table([["Ids", None, None, "Rest"], HEADER, *ROWS]),
    "header-case.csv": table([[" Review ID", "PRODUCT-ID", "METİN ", "stars"], *ROWS]),
    "trailing-separator.csv": table([[*row, None] for row in (HEADER, *ROWS)]),
    "zipped.csv.gz": gzip.compress(table().encode()),
    "clean.jsonl": json_lines(),
    "no-suffix": json_lines(),
    "windows.jsonl": json_lines().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "powershell.jsonl": json_lines().encode("utf-16"),
    "zipped.jsonl.gz": gzip.compress(json_lines().encode()),
    "array.json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2, ensure_ascii=False).encode("utf-16"),
    "from-jq.json": "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
    "clean.xlsx": workbook([HEADER, *ROWS]),
    "title.xlsx": workbook([["Notes"]], [["March"], [], HEADER, ROWS[0], [], *ROWS[1:]]),
    "two-sheets.xlsx": workbook([HEADER, *ROWS[:2]], [["comment"], ["x"]], [HEADER, *ROWS[2:]]),
    "zipped.xlsx.gz": gzip.compress(workbook([HEADER, *ROWS])),
    "clean.parquet": parquet(pa.Table.from_pylist(OBJECTS)),
    "zipped.parquet.gz": gzip.compress(parquet(pa.Table.from_pylist(OBJECTS))),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_a_file_is_saved_it_gives_the_same_reviews(read, name):
    assert reviews(read(SAVED[name], name)) == REVIEWS


texts = st.text(st.sampled_from([*"ab şİ,;|\t\n\"'{[😀", "\u2028"]), min_size=1).filter(str.strip)


@given(
    st.lists(texts, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_delimited_file(read, written, delimiter, encoding):
    rows = [["review_id", "text", "stars"], *(["r", text, "5"] for text in written)]
    found = read(table(rows, delimiter=delimiter).encode(encoding))
    assert [row.review.text for row in found] == written


@given(st.sampled_from(sorted(SAVED)), st.data())
def test_a_damaged_file_gives_rows_or_one_of_our_errors(read, name, data):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    at = data.draw(st.integers(0, len(content)))
    damaged = content[:at] + data.draw(st.binary(max_size=3))
    damaged += content[at + 1 :] if data.draw(st.booleans()) else b""
    try:
        assert all(isinstance(row.review, Review | BadReviewError) for row in read(damaged, name))
    except BadFileError as error:
        assert name in str(error)


@pytest.mark.parametrize("column", USUAL_TEXT_COLUMNS)
def test_a_usual_text_column_is_found(read, column):
    assert outcomes(read(f"stars,{column}\n5,Sturdy\n")) == [(2, "Sturdy")]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("title;stars\nGood, I think;5\n", "none.csv"),
        ("title,stars,text,body\na,5,b,c\n", "several.csv"),
        ("title,stars,text,text\na,5,b,c\n", "twice.csv"),
        ("title,stars,kind\nGood,5,comment\nBad,1,comment\n", "a-cell-is-no-header.csv"),
        ('{"title": "a", "stars": 5}\n', "none.jsonl"),
        (workbook([["title", "stars"], ["a", 5]]), "none.xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_no_text_column_or_several_lists_the_columns_and_the_flag(read, content, name):
    with pytest.raises(BadFileError, match=rf"{name}: .*'title', 'stars'.*--text-field"):
        read(content, name)


def test_named_columns_match_in_any_case_and_are_kept_under_the_names_asked_for(read):
    [row] = read(
        "Text,Long Text,SKU,Is Useful\na,b,s1,1\n",
        text_field="long_text",
        product_field="sku",
        keep=("is_useful", "absent"),
    )
    assert row.review == Review("b", None, "s1", {"is_useful": "1"})


@pytest.mark.parametrize("name", ["clean.csv", "clean.jsonl", "clean.xlsx", "clean.parquet"])
def test_a_mistyped_id_column_is_refused(read, name):
    with pytest.raises(BadFileError, match=r"no column is named 'sku'.*--product-field"):
        read(SAVED[name], name, product_field="sku")


def test_a_dotted_path_reaches_into_json(read):
    line = '{"data": {"body": "Sturdy", "id": 7}}'
    [row] = read(line, "nested.jsonl", text_field="data.body", id_field="data.id", keep=())
    assert row.review == Review("Sturdy", "7")


def test_columns_with_one_name_or_none_are_all_kept(read):
    [row] = read(",text,tag,tag\n0,Sturdy,a,b\n")
    assert row.review.extra == {"column_1": "0", "tag": "a", "tag_2": "b"}


def test_a_table_of_one_column_keeps_its_commas(read):
    lines = ["Soft, body, fit", "Warm; dry", '"Two\nlines"']
    found = read("\n".join(["review", *lines]))
    assert [row.review.text for row in found] == ["Soft, body, fit", "Warm; dry", "Two\nlines"]


def test_a_bad_line_of_json_spares_its_neighbours(read):
    lines = [b"oops", b'{"stars": 5}', b"", b'{"text": "a"}', b"[1]", b'{"text": "\xff"}']
    assert outcomes(read(b"\n".join([*lines, b'{"TEXT": "b"}']), "mixed.jsonl")) == [
        (1, "not_json"),
        (2, "text_missing"),
        (4, "a"),
        (5, "not_an_object"),
        (6, "not_utf8"),
        (7, "b"),
    ]


def test_a_bad_row_of_a_table_is_refused_for_its_cause_and_spares_its_neighbours(read):
    rows = [
        "1,çok iyi,5",
        "2,big, red,5",
        '3,"never closed,5',
        "4,b,5",
        "5",
        f"6,{'x' * 200_000},5",
    ]
    content = "\n".join(["id,text,stars", *rows, "7,c"]).encode() + b"\n8,\xfe,5"
    assert outcomes(read(content)) == [
        (2, "çok iyi"),
        (3, "cell_count"),
        (4, "stray_quote"),
        (5, "b"),
        (6, "cell_count"),
        (7, "text_too_long"),
        (8, "c"),
        (9, "not_utf8"),
    ]


def test_quotes_in_unquoted_tsv_swallow_no_rows(read):
    written = ['"Waterproof" it is not', '"Great, he said', "Fine", 'The screen is 10"']
    found = read("text\tstars\n" + "".join(f"{text}\t3\n" for text in written), "raw.tsv")
    assert [row.review.text for row in found] == written


def test_another_encoding_can_be_named(read):
    assert outcomes(read("text\nудобно\n".encode("cp1251"), encoding="cp1251")) == [(2, "удобно")]


def test_numbers_in_a_json_array_stay_as_written(read):
    [row] = read('[{"text": "a", "review_id": 98765432109876543210, "stars": 4.5}]', "a.json")
    assert row.review == Review("a", "98765432109876543210", None, {"stars": 4.5})


def test_a_workbook_gives_what_its_cells_show(read):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["review_id", "text", "day"])
    book.active.append([7, 10, datetime(2026, 3, 1)])
    book.active["A2"].number_format = "000"
    book.active.append([12.0, "one_x000D_two", None, "a note"])
    book.active.append([1.2345678901234568e18, "its id has lost digits"])
    book.save(out)
    first, second, third = reviews(read(out.getvalue(), "typed.xlsx"))
    assert first == Review("10", "007", None, {"day": "2026-03-01"})
    assert second == Review("one\rtwo", "12", None, {"day": None, "column_4": "a note"})
    assert third.reason == "bad_id"


def test_parquet_from_pandas_or_a_warehouse_keeps_its_ids(read):
    columns = {
        "text": ["a", "b"],
        "review_id": [12.0, float("nan")],
        "product_id": [Decimal("1234567890123456789"), None],
        "at": pa.array([1_000_000_001, None], pa.timestamp("ns")),
    }
    assert reviews(read(parquet(pa.table(columns)), "typed.parquet")) == [
        Review("a", "12", "1234567890123456789", {"at": "1970-01-01T00:00:01"}),
        Review("b", None, None, {"at": None}),
    ]


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


UNREADABLE = {
    "cut.csv.gz": (SAVED["zipped.csv.gz"][:-12], "cut short"),
    "cut.json": ('[{"text": "a"}, {"text": "secret', "breaks at row 2"),
    "deep.json": ('[{"text": ' + "[" * 100_000, "nested more than 100"),
    "digits.json": ('[{"text": "secret", "n": ' + "9" * 5000 + "}]", "breaks at row 1"),
    "power.json": ('[{"text": "secret", "n": 1e' + "9" * 30 + "}]", "breaks at row 1"),
    "ancient.parquet": (
        parquet(pa.table({"text": ["secret"], "day": pa.array([-800_000], pa.date32())})),
        "years 1 to 9999",
    ),
    "cut.parquet": (SAVED["clean.parquet"][:-20], "not a whole Parquet"),
    "archive.zip": (zipped("reviews.csv", table()), "zip archive"),
    "odd.xlsx": (zipped("[Content_Types].xml", '<Types odd="1"/>'), "it is damaged"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "save it as xlsx"),
    "endless.jsonl.gz": (gzip.compress(b"{" * (MAX_ROW_CHARACTERS + 1), 1), "line is longer"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_says_why_and_quotes_no_review(read, name):
    content, cause = UNREADABLE[name]
    with pytest.raises(BadFileError, match=f"{name}: .*{cause}") as refusal:
        read(content, name)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("content", [table([HEADER] + ROWS * 15_000), json_lines() * 8000], ids=len)
def test_a_large_file_is_read_as_it_is_needed(tmp_path, content):
    (tmp_path / "large").write_text(content, encoding="utf-8")
    shares = []
    rows = read_reviews(tmp_path / "large", on_progress=shares.append)
    assert next(rows).review == REVIEWS[0]
    assert 0 < shares[0] < 0.5
