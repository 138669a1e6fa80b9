"""The look of every chart. Matplotlib is slow to import, so it is loaded when the first figure is made."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK = "#14212e"
MUTED = "#55626f"
RULE = "#d9dfe5"
BLUE = "#0b62a4"
RED = "#b3261e"
ORANGE = "#d97a00"
GREEN = "#17753c"
PURPLE = "#7b4fa3"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, RED, MUTED)

_STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs in it is not a formula
    "text.hinting": "none",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
}


def figure(
    width_inches: float = 8, height_inches: float = 3.5, dpi: int = 110, layout: Any = "constrained"
) -> "Figure":
    """An empty figure; add axes with its `subplots`. With `layout=None` and fixed margins it draws twice as fast."""
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update(_STYLE)
    return Figure(figsize=(width_inches, height_inches), dpi=dpi, layout=layout, facecolor="white")


def png(chart: "Figure", colours: int = 128) -> bytes:
    """A palette PNG with no metadata: a third of the size of a true-colour one, and the same bytes every time."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    pixels, size = FigureCanvasAgg(chart).print_to_buffer()
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    picture = picture.quantize(colours, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    # Quantising averages the background with its near neighbours, which would leave it grey on a white page.
    palette = np.reshape(picture.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) > 248] = 255
    picture.putpalette(palette.ravel().tolist())
    buffer = io.BytesIO()
    picture.save(buffer, "png")
    return buffer.getvalue()
