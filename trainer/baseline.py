"""The bar that every model has to clear: TF-IDF with logistic regression."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.corpus import Example, duplicate_key, labelled
from reviewlens.trainer.measures import labels_of


def tfidf_features() -> FeatureUnion:
    """Word and character n-grams. Fitting it sees no label, and takes most of the time."""
    shared = {"preprocessor": duplicate_key, "sublinear_tf": True, "min_df": 2}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", **shared),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", **shared),
    )


def tfidf_classifier() -> LogisticRegression:
    """The model on those features."""
    return LogisticRegression(C=4, class_weight="balanced", max_iter=1000)


def tfidf_probabilities(train: Sequence[Example], texts: Sequence[str], output: str) -> Floats:
    """A row for each text, and a column for each label in `train`."""
    examples = labelled(train, output)
    pipeline = make_pipeline(tfidf_features(), tfidf_classifier())
    pipeline.fit([example.text for example in examples], labels_of(examples, output))
    probabilities: Floats = pipeline.predict_proba(texts)
    return probabilities
