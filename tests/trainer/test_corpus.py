import pytest

from reviewlens.files.labelled import LabelledFiles
from reviewlens.trainer.corpus import Corpus, DataError, Example
from tests.trainer.reviews import examples, labelled_rows, write_rows


def test_retyped_repeats_share_a_set_and_growth_moves_no_review():
    some = examples(300)
    shouted = [Example(example.text.upper() + "!!", example.labels) for example in some]
    small, grown = Corpus.split(some), Corpus.split(examples(300, seed=1) + shouted)
    for part in ("train", "validation", "test"):
        texts = {example.text for example in getattr(grown, part)}
        assert {example.text.upper() + "!!" for example in getattr(small, part)} <= texts


def test_an_unlabelled_repeat_of_a_test_review_is_not_trained_on():
    some = examples(300)
    corpus = Corpus.split(some + [Example(example.text) for example in some])
    assert corpus.unlabelled and not {e.text for e in corpus.test} & set(corpus.known_texts)


def test_a_rare_class_is_named_before_training():
    few = [example for example in examples(300) if example.labels["complexity"] != 2]
    with pytest.raises(DataError, match="0 reviews with complexity 'complex' and needs 10"):
        Corpus.split(few).check()


def test_a_spreadsheet_export_gives_the_same_corpus_as_json_lines(tmp_path):
    rows = labelled_rows(50)
    lines = ["Text;USEFUL;Complexity;appraisal"] + [
        f"{r['text']};{'Yes' if r['useful'] else '0.0'};"
        f"{r['complexity'].replace('_', ' ').title()};{r['appraisal'] or ''}"
        for r in rows
    ]
    (tmp_path / "export.csv").write_text("\r\n".join(lines), encoding="utf-16")
    paths = tmp_path / "export.csv", write_rows(tmp_path / "clean.jsonl", rows)
    export, clean = (LabelledFiles().corpus(path) for path in paths)
    assert export.checksum == clean.checksum


def test_an_unknown_label_is_named_with_its_row(tmp_path):
    rows = [{"text": "a", "useful": 1}, {"text": "b", "useful": "maybe"}]
    with pytest.raises(DataError, match=r"row 2: 'maybe' in 'useful'.*--label"):
        LabelledFiles().corpus(write_rows(tmp_path / "data.jsonl", rows))


def test_a_folder_keeps_its_own_division(tmp_path):
    for name, count in (("train", 5), ("validation", 3)):
        write_rows(tmp_path / f"{name}.jsonl", labelled_rows(count))
    with pytest.raises(DataError, match="needs one test file"):
        LabelledFiles().corpus(tmp_path)
    write_rows(tmp_path / "test.jsonl", labelled_rows(2))
    corpus = LabelledFiles().corpus(tmp_path)
    assert [len(part) for part in (corpus.train, corpus.validation, corpus.test)] == [5, 3, 2]
