"""The page of a bundle's validation."""

from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

from reviewlens.pages.plots import svg
from reviewlens.pages.rendering import write_page
from reviewlens.schemas.validation import TaskFigures, Validation


def write_validation(validation: Validation, path: Path) -> None:
    """The gates, and for each task its figures and plots."""
    plots = {task: _plots(figures) for task, figures in validation.tasks.items()}
    write_page("validation.html", path, validation=validation, plots=plots)


def _plots(figures: TaskFigures) -> Markup:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    confusion, calibration, fidelity = figure.subplots(1, 3)
    matrix = ConfusionMatrixDisplay(np.array(figures.confusion), display_labels=figures.labels)
    matrix.plot(ax=confusion, cmap="Blues", colorbar=False, values_format="d")
    confusion.set(title="Confusion")

    stated, observed, counts = np.array(figures.reliability).T
    calibration.scatter(stated, observed, s=20 + 300 * counts / counts.sum())
    calibration.set(title="Calibration", xlabel="Confidence", ylabel="Accuracy")

    fidelity.scatter(*np.reshape(figures.shap_pairs, (-1, 2)).T, s=8, alpha=0.5)
    fidelity.set(title="SHAP value of each word", xlabel="Exact", ylabel="One pass")
    for axes in (calibration, fidelity):
        middle = sum(axes.get_xlim()) / 2
        axes.axline((middle, middle), slope=1, color="grey", linewidth=0.8)
    return svg(figure)
