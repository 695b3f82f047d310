import pytest

from reviewlens.pages.explanation import print_explanation, write_explanation
from tests.app.events import event

TEXT = "😀 <script>alert(1)</script> [bold]Hard \x1b]0;title\x07 menu"
EVENT = event(TEXT, ease="complex", useful={"menu": 0.5, "😀": -0.1}, hard={"Hard": 0.7})


@pytest.mark.browser
def test_the_page_marks_each_word_and_keeps_markup_as_text(visit, tmp_path):
    write_explanation(TEXT, EVENT, "sampled", EVENT.model, tmp_path / "why.html")
    page = visit(tmp_path / "why.html")
    assert page.locator(".review").all_text_contents() == [TEXT, TEXT]
    assert page.locator("mark").all_text_contents() == ["😀", "menu", "Hard"]
    assert page.locator("mark.against").all_text_contents() == ["😀"]
    assert "sampled" in page.inner_text("header")


def test_the_terminal_colours_words_by_sign_and_obeys_nothing_in_them(capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    print_explanation(TEXT, EVENT, "estimated")
    shown = capsys.readouterr().out
    assert "48;2;40;200;140mmenu" in shown
    assert "48;2;241;218;202m😀" in shown
    assert "[bold]" in shown
    assert "␛]0;title␇" in shown
