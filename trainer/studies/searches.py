"""The usefulness paper's classifiers on frozen vectors, each tuned by a 10-fold grid search."""

from typing import Any

from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.splits import grouped_splits
from reviewlens.trainer.studies.catalogue import StudyError
from reviewlens.trainer.studies.folds import Fold, Sample
from reviewlens.trainer.studies.results import Outcome

_FOLDS = 10
# The kernel matrix takes 8 bytes for each pair of rows, and the search copies it.
_MAX_SVM_ROWS = 20_000
_KERNELS = {"linear": lambda a, b: linear_kernel(a, b) / a.shape[1], "rbf": rbf_kernel}


def logistic(vectors: Floats, sample: Sample, fold: Fold) -> Outcome:
    """L2-regularised logistic regression, searched over C."""
    model = LogisticRegression(max_iter=1000)
    search = _search(model, [0.001, 0.01, 0.1], vectors[fold.train], sample, fold)
    scores = search.predict_proba(vectors[fold.held_out])[:, 1]
    return Outcome(scores=scores.tolist(), chosen=search.best_params_)


def svm(vectors: Floats, sample: Sample, fold: Fold) -> Outcome:
    """An SVM, searched over C and the kernel. Its scores are margins, not probabilities."""
    if len(fold.train) > _MAX_SVM_ROWS:
        raise StudyError(
            f"an SVM takes at most {_MAX_SVM_ROWS:,} training reviews, not {len(fold.train):,}; "
            "give it a smaller --group"
        )
    train = vectors[fold.train]
    # One matrix product for each kernel, which libsvm would otherwise redo in all thirty fits.
    searches = {
        name: _search(SVC(kernel="precomputed"), [0.3, 3, 30], kernel(train, train), sample, fold)
        for name, kernel in _KERNELS.items()
    }
    name, search = max(searches.items(), key=lambda pair: pair[1].best_score_)
    margins = search.decision_function(_KERNELS[name](vectors[fold.held_out], train))
    return Outcome(scores=expit(margins).tolist(), chosen={"kernel": name, **search.best_params_})


def _search(model: Any, costs: list[float], inputs: Floats, sample: Sample, fold: Fold) -> Any:
    labels = sample.labels[fold.train]
    splits = grouped_splits(sample.texts(fold.train), labels, _FOLDS)
    return GridSearchCV(model, {"C": costs}, scoring="f1_macro", cv=splits).fit(inputs, labels)
