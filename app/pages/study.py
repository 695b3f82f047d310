"""The page of one study's analyses."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import precision_recall_curve, roc_curve

from reviewlens.pages.plots import svg
from reviewlens.pages.rendering import write_page
from reviewlens.pages.study_table import p_value
from reviewlens.trainer.studies.comparison import Comparison, Judged
from reviewlens.trainer.studies.results import Insight

_SIZE = (5.2, 4)


def write_study(comparison: Comparison, folder: Path) -> Path:
    """Write the page into the study's folder, and return its path."""
    finished, path = comparison.finished, folder / "study.html"
    plots = _curves(finished) if finished else {}
    if fitted := {name: judged for name, judged in finished.items() if judged.losses("loss")}:
        plots["Loss by epoch (dashed: validation)"] = _losses(fitted)
    if sweep := {r: a for r, a in comparison.accuracy_by_rate().items() if a is not None}:
        plots["Accuracy by learning rate, on the first fold"] = _sweep(sweep)
    insights = {
        name: (insight, _map(insight, judged))
        for name, judged in finished.items()
        if (insight := judged.run.folds[0].insight)
    }
    write_page(
        "study.html",
        path,
        study=comparison.study,
        systems=comparison.systems,
        finished=finished,
        plots=plots,
        insights=insights,
        p_value=p_value,
    )
    return path


def _axes(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_SIZE)
    return figure, figure.add_subplot(xlabel=across, ylabel=up)


def _curves(finished: Mapping[str, Judged]) -> dict[str, Markup]:
    roc, on_roc = _axes("False positive rate", "True positive rate")
    precise, on_precise = _axes("Recall", "Precision")
    for index, (name, judged) in enumerate(finished.items()):
        # There are more systems than colours.
        style = "-" if index < 10 else ":"
        false_alarms, hits, _ = roc_curve(judged.labels, judged.scores)
        on_roc.plot(false_alarms, hits, style, label=name)
        precision, recall, _ = precision_recall_curve(judged.labels, judged.scores)
        on_precise.step(recall, precision, style, where="post", label=name)
    on_roc.legend(loc="lower right", fontsize="small")
    on_precise.legend(loc="lower left", fontsize="small")
    return {"ROC": svg(roc), "Precision and recall": svg(precise)}


def _losses(fitted: Mapping[str, Judged]) -> Markup:
    figure, axes = _axes("Epoch", "Cross-entropy")
    for name, judged in fitted.items():
        epochs = range(1, len(losses := judged.losses("loss")) + 1)
        [line] = axes.plot(epochs, losses, marker="o", label=name)
        axes.plot(epochs, judged.losses("validation_loss"), "--", color=line.get_color())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small")
    return svg(figure)


def _sweep(accuracies: Mapping[float, float]) -> Markup:
    figure, axes = _axes("Learning rate", "Accuracy")
    axes.semilogx(list(accuracies), list(accuracies.values()), marker="o")
    return svg(figure)


def _map(insight: Insight, judged: Judged) -> Markup:
    figure, axes = _axes("First principal component", "Second")
    across, up = np.array(insight.points).T
    colours = judged.run.folds[0].scores
    dots = axes.scatter(across, up, s=8, c=colours, vmin=0, vmax=1, rasterized=True)
    figure.colorbar(dots, label=f"Probability of {judged.study.classes[1]}")
    return svg(figure)
