"""The chart style and file output. Text is never interpreted as markup, and the output is reproducible."""

import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ...errors import Error
from ...soc.support.atomic_write import write_atomically

#: Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#999999")
FORMATS = ("svg", "png")

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "font.size": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "eccsoc",
        "text.parse_math": False,
    }
)


def create_figure(width: float = 8, height: float = 5) -> Figure:
    """Return an empty figure of `width` by `height` inches."""
    return FigureCanvasAgg(Figure((width, height), layout="constrained")).figure


def get_image_format(path: Path) -> str:
    if (suffix := path.suffix[1:].lower()) not in FORMATS:
        raise Error(f"a chart's file name must end in .svg or .png: {path}")
    return suffix


def save_chart(chart: Figure, path: Path) -> None:
    write_atomically(path, render_image(chart, get_image_format(path)))


def render_svg(chart: Figure) -> str:
    """Return `chart` as an `<svg>` element for an HTML page."""
    text = render_image(chart, "svg").decode()
    return text[text.index("<svg") :]


def render_image(chart: Figure, image_format: str) -> bytes:
    """Return the contents of an image file of `chart`. `image_format` is one of `FORMATS`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        chart.savefig(stream := io.BytesIO(), format=image_format, dpi=150, metadata={"Date": None})
    return stream.getvalue()
