"""Charts as SVG, ready to be the `src` of an image."""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

_STYLE = {
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "hilbert_tf",
    "text.parse_math": False,  # a name with $ in it stays text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
}


@contextlib.contextmanager
def chart(into: list[str], x: str, y: str, title: str = "", height: float = 3.2) -> Iterator[Any]:
    """Yields matplotlib axes, and adds the finished picture to `into`."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|.*constrained_layout not applied")
        figure = Figure(figsize=(4.8, height), layout="constrained")
        axes = figure.subplots()
        yield axes
        axes.set(xlabel=x, ylabel=y, title=title)
        for axis in axes.xaxis, axes.yaxis:
            if axis.get_scale() == "log":
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter("")
        _, labels = axes.get_legend_handles_labels()
        if len(labels) > 1:
            axes.legend(fontsize=9, scatterpoints=5)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    into.append(f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
