"""Model-written labelled reviews, put together from phrases so that a tiny model can learn them."""

import json
import random

from reviewlens.trainer.corpus import LABELS, Corpus, Example

PHRASES = {
    "en": {
        "filler": ["Thanks a lot", "Love it", "Great", "Arrived on Monday", "Five stars",
                   "Nice one", "Bought as a gift", "The courier was kind", "As expected",
                   "Would order again"],
        "detail": ["The battery lasts {n} hours", "The cable is {n} cm long", "It weighs {n} grams",
                   "The lid cracked after {n} days", "The motor hums at speed {n}"],
        "simple": ["Setup is easy", "The menus are simple", "It is effortless to use"],
        "complex": ["Setup is hard", "The menus are confusing", "It is a struggle to use"],
        "judgment": ["for my grandmother", "for beginners"],
    },
    "tr": {
        "filler": ["Teşekkürler", "Çok beğendim", "Harika", "Pazartesi geldi", "Beş yıldız",
                   "Hediye aldım", "Kargocu kibardı", "Beklediğim gibi", "Yine alırım", "Güzel"],
        "detail": ["Pili {n} saat gidiyor", "Kablosu {n} cm uzunluğunda", "Ağırlığı {n} gram",
                   "Kapağı {n} günde çatladı", "Motoru {n}. kademede uğulduyor"],
        "simple": ["Kurulumu kolay", "Menüleri basit", "Kullanımı zahmetsiz"],
        "complex": ["Kurulumu zor", "Menüleri karışık", "Kullanımı çetrefilli"],
        "judgment": ["anneannem için", "acemiler için"],
    },
}  # fmt: skip


def labelled_rows(count, seed=0):
    """Rows with the default columns of `--data`."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        language = draw.choice(list(PHRASES))
        phrases = PHRASES[language]
        complexity = draw.choices(LABELS["complexity"], (3, 1, 1))[0]
        useful = complexity != "not_stated" or draw.random() < 0.3
        sentences = draw.sample(phrases["filler"], draw.randint(1, 3))
        appraisal = None
        if complexity != "not_stated":
            appraisal = draw.choice(LABELS["appraisal"])
            whom = [draw.choice(phrases["judgment"])] if appraisal == "judgment" else []
            sentences.append(" ".join([draw.choice(phrases[complexity]), *whom]))
        elif useful:
            sentences.append(draw.choice(phrases["detail"]).format(n=draw.randint(2, 90)))
        draw.shuffle(sentences)
        rows.append(
            {
                "review_id": f"r-{number}",
                "text": ". ".join(sentences) + draw.choice([".", "!", ""]),
                "language": language,
                "useful": int(useful),
                "complexity": complexity,
                "appraisal": appraisal,
            }
        )
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def examples(count, seed=0):
    def example(row):
        labels = {"usefulness": row["useful"]} | {
            output: LABELS[output].index(row[output])
            for output in ("complexity", "appraisal")
            if row[output]
        }
        return Example(row["text"], labels, (f"language={row['language']}",))

    return [example(row) for row in labelled_rows(count, seed)]


def corpus(count=800, seed=0):
    return Corpus.split(examples(count, seed))
