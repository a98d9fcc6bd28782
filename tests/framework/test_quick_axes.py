"""The report's quick way to draw an axis gives the picture that Matplotlib's own does."""

import numpy as np
import pytest
from PIL import Image

from predbench import Style, panels
from predbench.report import saving

CHANGES = {
    "none": lambda axes: None,
    "logarithmic": lambda axes: Style.log(axes, "y"),
    "reversed": lambda axes: axes.set_xlim(3, 0),
    "no ticks": lambda axes: axes.set_yticks([]),
    "turned labels": lambda axes: axes.tick_params(labelrotation=40, colors="red", length=6),
    "one red label": lambda axes: axes.get_xticklabels()[2].set_color("red"),
    "grid": lambda axes: axes.grid(),
    "minor ticks": lambda axes: axes.minorticks_on(),
    "both sides": lambda axes: axes.tick_params(right=True, labeltop=True),
    "an offset": lambda axes: axes.set_ylim(0, 1e9),
    "off": lambda axes: axes.set_axis_off(),
    "shaded": lambda axes: axes.set_facecolor("0.8"),
    "twin": lambda axes: axes.twinx().plot([0, 3], [5, 1]),
}


def picture(change, folder):
    with Style.settings():
        figure, (axes,) = panels(["title"], "across", "up")
        axes.plot([0, 1, 3], [1, 20, 300])
        change(axes)
        saving.save(figure, folder, "figure")
    with Image.open(folder / "figure.png") as image:
        return np.asarray(image.convert("RGB"))


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.slow
def test_the_picture_is_the_same(name, tmp_path, monkeypatch):
    quick = picture(CHANGES[name], tmp_path)
    monkeypatch.setattr(saving, "quicken", lambda axes: None)
    np.testing.assert_array_equal(quick, picture(CHANGES[name], tmp_path))
