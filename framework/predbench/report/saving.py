"""Save a figure in each of its formats, drawing it only once."""

import atexit
import io
import tempfile
from functools import cache
from pathlib import Path

import pypdfium2
from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

from ..contracts.layout import POINTS_AN_INCH, PanelLayout
from .quick_axes import quicken

DOTS_AN_INCH = 110
COLOURS = 128  # of an image: enough for smooth edges, at half the size
FONT = "DejaVu Sans"
USUAL_CHARACTERS = [*range(0x20, 0x100), *range(0x391, 0x3CA), *map(ord, "–−→↑∞√≤≥₀₁₂")]


def save(figure: Figure, folder: Path, stem: str) -> None:
    """As PDF, and from that as PNG, which the page holds too."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    for axes in engine.panels if isinstance(engine, PanelLayout) else ():
        quicken(axes)
    figure.set_layout_engine(None)  # or `savefig` would lay it out again, and draw it twice
    document = io.BytesIO()
    figure.savefig(document, format="pdf", metadata={"CreationDate": None})
    (folder / f"{stem}.pdf").write_bytes(document.getvalue())
    page = pypdfium2.PdfDocument(document.getvalue())[0]
    image = page.render(scale=DOTS_AN_INCH / POINTS_AN_INCH).to_pil()
    image = image.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    image.save(folder / f"{stem}.png")


@cache
def fonts() -> list[str]:
    """For `font.family`: the usual characters of Matplotlib's font, and then all of it.

    A PDF holds the glyphs that it uses. Picking them from the whole font takes a quarter of a
    figure's time, so that is done once. Kerning, which hardly shows at this size, is left out.
    """
    font = subset.load_font(
        font_manager.findfont(FONT), options := subset.Options(glyph_names=True)
    )
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM", "kern"]
    options.hinting = False
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=USUAL_CHARACTERS)
    cutter.subset(font)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = str(Path(folder.name) / "usual.ttf")
    font.save(path)
    name = f"{FONT}, usual characters"
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(path, name=name, size="scalable")
    )
    return [name, FONT]
