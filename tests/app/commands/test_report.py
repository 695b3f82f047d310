import json
import re
from pathlib import Path

from tests.app.events import event

EXAMPLE = Path(__file__).parents[3] / "examples" / "reviews.csv"


def reviews_on(page):
    html = Path(page).read_text(encoding="utf-8")
    return json.loads(re.search(r'id="review-data">(.*?)</script>', html)[1])


def test_raw_reviews_and_their_events_give_the_same_reviews(cli):
    assert cli("report", str(EXAMPLE)).exit_code == 0
    cli("score", str(EXAMPLE), "-o", "events.jsonl")
    assert cli("report", "events.jsonl", "-o", "again.html").exit_code == 0
    raw, enriched = (
        [row[:3] for row in reviews_on(page)] for page in ("report.html", "again.html")
    )
    assert len(raw) > 40
    assert raw == enriched


def test_events_keep_their_scores_and_count_once_unless_a_bundle_is_named(cli, scorer):
    Path("events.jsonl").write_text(2 * (event("Sturdy", score=0.61).model_dump_json() + "\n"))
    cli("report", "events.jsonl")
    assert [row[3][1] for row in reviews_on("report.html")] == [0.61]
    cli("report", "events.jsonl", "--bundle", "starter")
    assert scorer.model.version in Path("report.html").read_text(encoding="utf-8")


def test_a_row_that_is_no_event_is_named_and_the_page_is_still_made(cli):
    Path("events.jsonl").write_text(event("Sturdy").model_dump_json() + '\n{"text": "secret"}')
    run = cli("report", "events.jsonl")
    assert (run.exit_code, len(reviews_on("report.html"))) == (1, 1)
    assert "row 2: not an event" in run.stderr
    assert "secret" not in run.stderr


def test_no_reviews_make_no_page(cli):
    Path("in.csv").write_text("text,stars\n")
    run = cli("report", "in.csv")
    assert (run.exit_code, Path("report.html").exists()) == (1, False)
    assert "no reviews" in run.stderr
