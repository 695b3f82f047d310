import pytest

from reviewlens.pages import report
from reviewlens.pages.report import write_report
from reviewlens.pages.tally import Tally
from reviewlens.schemas.errors import ReviewlensError
from tests.app.events import event

UNSCORED = {"status": "no_text", "usefulness": None, "complexity": None}
EVENTS = [
    event("Thanks", product="router", score=0.02, useful={"Thanks": -0.03}),
    event(
        "Hard menu", product="router", score=0.7, ease="complex", hard={"Hard": 0.6, "menu": 0.1}
    ),
    event("😀😀 Strong signal", product="router", score=0.99, useful={"signal": 0.5, "😀": -0.1}),
    event("Easy, good SIGNAL", product="router", ease="simple", useful={"SIGNAL": 0.2}),
    event("ŞARJI çok uzun", product="lamp 10", score=0.8, useful={"ŞARJI": 0.6}),
    event("Too hard", product="lamp 9", score=0.6, ease="complex", hard={"hard": 0.7}),
    event(None, product="lamp 9", **UNSCORED),
]


@pytest.fixture
def show(visit, tmp_path):
    def shown(events, title="reviews.csv"):
        write_report(events, tmp_path / "report.html", title=title)
        return visit(tmp_path / "report.html")

    return shown


def texts(page, selector="#reviews .review"):
    return page.locator(selector).all_text_contents()


def products(page):
    return texts(page, "#products tbody button")[1:]


@pytest.mark.browser
def test_the_shares_count_scored_reviews_and_name_the_words_behind_them(show):
    page = show(EVENTS)
    assert texts(page, ".figure") == ["83%", "17%", "33%", "17%"]
    assert "7 reviews of 3 products" in page.inner_text("header")
    assert "1 with no text" in page.inner_text("header")
    assert texts(page, "#useful button") == ["signal", "ŞARJI"]
    assert texts(page, "#useless button") == ["😀", "Thanks"]
    assert texts(page, "#complex button") == ["Hard", "menu"]


@pytest.mark.browser
def test_a_product_shows_its_best_reviews_first_with_their_words_marked(show):
    page = show(EVENTS)
    page.click("#products button:text-is('router')")
    assert texts(page) == ["😀😀 Strong signal", "Easy, good SIGNAL", "Hard menu", "Thanks"]
    assert texts(page, "#reviews li:first-child mark") == ["😀", "signal"]
    assert texts(page, "#about .complex > *") == ["25% find it complex", "Hard", "menu"]
    page.click("[data-view=complex]")
    assert texts(page, "#reviews mark") == ["Hard", "menu"]


@pytest.mark.browser
def test_search_ignores_case_and_turkish_letters(show):
    page = show(EVENTS)
    page.fill("#search", "COK sarji")
    assert (texts(page), products(page)) == (["ŞARJI çok uzun"], ["lamp 10"])
    page.fill("#search", "lamp hard")
    assert texts(page) == ["Too hard"]
    page.click("#complex button:text-is('menu')")
    assert (page.input_value("#search"), texts(page)) == ("menu", ["Hard menu"])


@pytest.mark.browser
def test_products_sort_by_each_column_and_filter_by_size(show):
    page = show(EVENTS)
    assert products(page) == ["router", "lamp 9", "lamp 10"]
    page.click("[data-sort=complex]")
    assert products(page) == ["lamp 9", "router", "lamp 10"]
    page.click("[data-sort=name]")
    assert products(page) == ["lamp 9", "lamp 10", "router"]
    page.click("[data-sort=name]")
    page.fill("#least", "2")
    assert products(page) == ["router", "lamp 9"]


@pytest.mark.browser
def test_markup_in_a_review_or_any_other_value_stays_text(show):
    attack = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--<script>{{ 7 }}"
    model = {"name": attack, "version": attack}
    hostile = event(attack, product=attack, review_id=attack, useful={attack: 0.5}, model=model)
    page = show([hostile, event("b", product="__proto__")], title=attack)
    page.click("#products tbody tr:nth-child(2)")
    assert texts(page) == texts(page, "h1") == texts(page, "#reviews h2") == [attack]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
    assert "do not compare" in page.inner_text("header")


@pytest.mark.browser
@pytest.mark.parametrize("lacking", ["usefulness", "complexity"])
def test_a_bundle_of_one_task_and_a_file_of_no_products_still_make_a_page(show, lacking):
    page = show([event("Hard", ease="complex", **{lacking: None})])
    assert (texts(page), len(texts(page, ".figure"))) == (["Hard"], 2)
    assert page.is_hidden("#products")


@pytest.mark.browser
def test_the_document_holds_a_screenful_however_many_reviews_there_are(show):
    page = show(event(f"Review n{n}x", product=f"p{n % 500}") for n in range(3000))
    assert page.locator("*").count() < 1000
    page.click("#reviews .more")
    assert len(texts(page)) == 50
    page.fill("#search", "n2999x")
    assert (texts(page), products(page)) == (["Review n2999x"], ["p499"])


def test_a_word_adds_up_under_its_usual_spelling_and_function_words_are_left_out():
    tally = Tally()
    tally.add(event("The SARJ, şarj", useful={"The": 0.5, "SARJ": 0.1, "şarj": 0.1}))
    tally.add(event("şarj çok", useful={"şarj": 0.2, "çok": 0.5}))
    tally.add(event("şarj şârj", useful={"şarj": 0.1, "şârj": 0.1}))
    [word] = tally.words("useful", 5)
    assert (word.spelling, word.shap, word.reviews) == ("şarj", pytest.approx(0.6), 3)


def test_kept_fields_stay_out_of_the_page(tmp_path):
    write_report([event("Sturdy", extra={"mail": "a@example.com"})], tmp_path / "r.html", title="")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Sturdy" in page
    assert "example.com" not in page


def test_a_page_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    events = iter(EVENTS)
    with pytest.raises(ReviewlensError, match="cannot write"):
        write_report(events, tmp_path / "no" / "report.html", title="")
    assert list(events) == EVENTS


def test_more_than_a_browser_can_open_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_PAGE_CHARACTERS", 100)
    with pytest.raises(ReviewlensError, match="split the file"):
        write_report(EVENTS, tmp_path / "report.html", title="")
    assert not list(tmp_path.iterdir())
