"""Matplotlib figures for files and reports, and the pages that hold them."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ...analysis.modal.modes import Identification
from ...analysis.spectra.fourier import singular_spectrum

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#8a8f98",
)
_LEAST_BINS = 50
_MOST_LABELS = 24


def identification_figure(
    samples: ArrayLike, rate_hz: float, result: Identification, band_hz: tuple[float, float] | None, title: str
) -> Figure:
    """The stabilization diagram over the singular values of the spectral matrix, with modes and tones."""
    found = [mode.frequency_hz for mode in result.modes]
    low, high = band_hz or (0, min(rate_hz / 2, 1.25 * max([*found, *result.harmonics_hz], default=rate_hz)))
    spread = bool(found) and high > 30 * found[0]
    segment_s = min(np.shape(samples)[0] / rate_hz / 4, max(1000 / high, 60 / min(found, default=high)))
    frequency_hz, values = singular_spectrum(samples, rate_hz, segment_s)
    high = high if band_hz else max(high, frequency_hz[:_LEAST_BINS][-1])
    low = max(low, found[0] / 2) if spread else low
    shown = (frequency_hz > low) & (frequency_hz <= high)
    figure = Figure(figsize=(12, 6), dpi=120, layout="constrained")
    axes = figure.subplots()
    for rank, column in enumerate(values.T[:3]):
        label = ("Singular values" if values.shape[1] > 1 else "Spectrum") if rank == 0 else None
        axes.semilogy(
            frequency_hz[shown],
            column[shown],
            color="#333333" if rank == 0 else "#bbbbbb",
            lw=0.9,
            label=label,
            zorder=3 - rank,
        )
    axes.set(
        xlim=(low, high),
        xlabel="Frequency, Hz",
        ylabel="Spectral density, (unit)²/Hz",
        xscale="log" if spread else "linear",
    )
    across = {"ymin": 0, "ymax": 1, "transform": axes.get_xaxis_transform(), "lw": 1}
    axes.vlines(found, color=GREEN, label="Mode", **across)
    if weak := [mode.frequency_hz for mode in result.possible_modes if low <= mode.frequency_hz <= high]:
        axes.vlines(weak, color=GREEN, linestyles="dotted", alpha=0.6, label="Weak mode", **across)
    if result.harmonics_hz:
        axes.vlines(result.harmonics_hz, color=RED, linestyles="dashed", label="Machine tone", **across)
    labelled = axes.secondary_xaxis("top")
    place = np.log if spread else np.asarray
    apart = [
        hz
        for hz, before in zip(found, [low, *found], strict=False)
        if place(hz) - place(before) > 0.011 * (place(high) - place(low))
    ]
    labelled.set_xticks(
        apart[:_MOST_LABELS], [f"{hz:.4g}" for hz in apart[:_MOST_LABELS]], rotation=90, color=GREEN, fontsize=9
    )
    labelled.minorticks_off()
    if len((poles := result.poles).order):
        orders = axes.twinx()
        for stable, colour, size, label in ((False, GREY, 1, "Pole"), (True, BLUE, 5, "Stable pole")):
            chosen = poles.stable == stable
            orders.scatter(poles.frequency_hz[chosen], poles.order[chosen], s=size, color=colour, label=label)
        orders.set(ylabel="Model order", ylim=(0, None))
    figure.suptitle(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
    return figure


def render_page(template: str, **values: Any) -> str:
    """An HTML page in which all text is escaped and all figures are embedded."""

    def picture(figure: Figure) -> str:
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=150)
        return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates"), autoescape=True, trim_blocks=True
    )
    pages.filters |= {
        "picture": picture,
        "number": lambda value, style: format(value, style) if np.isfinite(value) else "–",
    }
    return pages.get_template(template).render(values)
