"""The look that all plots share, and their way into a file or a page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from picasso.output import PLOT, StrPath, whole_file

INK, FAINT, BLUE, RED = "#1f2933", "#c9ced6", "#1f6fb2", "#d1552a"
# After Okabe and Ito, so that colour-blind readers can tell them apart.
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#8a939e",
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": "#e8eaee",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "picasso",  # the same scores give the same page
    "text.color": INK,
    "text.parse_math": False,  # with usetex off, a name that holds $ or \ stays text
    "text.usetex": False,
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def save(figure: Figure, path: StrPath) -> None:
    PLOT.check_name(Path(path))
    with whole_file(path) as draft:
        figure.savefig(draft)


def data_uri(figure: Figure) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()


def short(text: str, width: int) -> str:
    """Text cut in the middle, since the names in a sweep often differ only at the end."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"
