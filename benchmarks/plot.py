"""Draw the rates of a benchmark run, from what its `--json` printed."""

import json
import statistics
from pathlib import Path
from typing import TextIO

import click
from matplotlib.figure import Figure

_ENGINES = {
    "reviewlens: two judgements\nand their SHAP terms": "#0b6bcb",
    "OpenVINO INT8: one score": "#8a94a0",
    "ONNX Runtime INT8: one score": "#c0c7cf",
}
_PANELS = {
    "As reviews arrive (reviewlens: Kafka to Kafka)": ("serve at-least-once", "unsorted"),
    "All at once (peers: sorted by length)": ("Scorer.score", "sorted"),
}


@click.command(help=__doc__)
@click.argument("run", type=click.File())
@click.argument("image", type=click.Path(dir_okay=False, path_type=Path))
def main(run: TextIO, image: Path) -> None:
    figures = json.load(run)
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, (title, (ours, order)) in zip(panels, _PANELS.items(), strict=True):
        names = (ours, f"openvino {order}", f"onnxruntime {order}")
        for (label, colour), name in zip(_ENGINES.items(), names, strict=True):
            if not (rates := figures.get(f"{name}: reviews/s")):
                raise click.ClickException(
                    f"{run.name} lacks {name}: run with peers, and no --only"
                )
            median = statistics.median(rates)
            spread = [[median - min(rates)], [max(rates) - median]]
            bar = axes.barh(label, median, xerr=spread, color=colour)
            axes.bar_label(bar, [f"{median:,.0f}"], padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.invert_yaxis()
        axes.margins(x=0.1)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("Reviews a second: the median round, with the least and the most")
    figure.savefig(image, dpi=110)


if __name__ == "__main__":
    main()
