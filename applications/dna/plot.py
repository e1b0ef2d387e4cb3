"""The picture of a region: the posterior, the composition, the calls and a reference."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from applications.dna.annotation import Annotation, read_intervals
from applications.dna.batches import Batch
from applications.dna.composition import composition
from applications.dna.islands import Island
from applications.dna.model import IslandModel
from applications.dna.read import only_record
from applications.dna.regions import Region
from applications.dna.sources import Source
from applications.dna.spans import Spans
from applications.dna.symbols import Codes, as_array
from hmmcore.style import BLUE, GREEN, GREY, ORANGE, PURPLE, Picture, styled
from hmmcore.support import Floats

POINTS = 1200  # Across the picture; about one for each pixel.
WINDOW = 200  # The composition is measured over at least this many bases, an island's minimum.


@styled
def plot_region(
    model: IslandModel,
    source: Source,
    region: str | Region | None = None,
    *,
    reference: Annotation | None = None,
    islands: Iterable[Island] | None = None,
    masked: bool = False,
    threads: int | None = None,
) -> Picture:
    """Draw one record, or a region of it, of any length.

    Args:
        model: Gives the posterior. Where a point stands for many bases, it shows their highest.
        source: The DNA; see `read_records`.
        region: What to draw, if the source has several records or only a part is wanted.
        reference: Known islands, to draw under the calls.
        islands: The calls to draw; by default, those that the model makes.
        masked: Take lower case as repeats, which then count in none of the curves.
        threads: By default `HMM_THREADS`, or all cores.
    """
    record = only_record(source, region, masked)
    length = len(record.codes)
    step = math.ceil(length / POINTS)
    positions = record.start + np.minimum(np.arange(0, length, step) + (step + 1) / 2, length)
    if islands is None:
        islands = model.find(record, masked=masked, threads=threads)
    tracks = {"Calls": read_intervals(islands)}
    if reference is not None:
        tracks["Reference"] = read_intervals(reference)

    figure = Picture(figsize=(7, 5.5))
    top, middle, lower, bottom = figure.subplots(4, sharex=True, height_ratios=(3, 2.5, 2.5, 1.6))
    top.set_title(f"CpG islands in {record.name[:60]}:{record.start + 1:,}-{record.end:,}")
    tiles = model.posterior_tiles(Batch.of([record]), threads)
    top.fill_between(positions, _highest(tiles, length, step), color=BLUE, linewidth=0.5)
    top.set(ylabel="P(island)", ylim=(0, 1.03))

    gc, obs_exp = _measures(as_array(record.codes), step)
    _curve(middle, positions, gc, model.rules.min_gc, GREEN, "GC share")
    _curve(lower, positions, obs_exp, model.rules.min_obs_exp, PURPLE, "CpG observed\n/ expected")
    lower.set_ylim(bottom=0)

    for row, (track, colour) in enumerate(zip(tracks.values(), (BLUE, ORANGE), strict=False)):
        _bars(bottom, track.within(record.name, record.start, record.end), row, colour)
    bottom.set_yticks(range(len(tracks)), list(tracks))
    bottom.tick_params(axis="y", length=0)
    bottom.spines["left"].set_visible(False)
    bottom.set(xlim=(record.start, record.end), ylim=(len(tracks) - 0.4, -0.6), xlabel="Position")
    bottom.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    bottom.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.align_ylabels()
    return figure


def _highest(tiles: Iterable[tuple[int, Floats]], length: int, step: int) -> Floats:
    """Return the highest value in each `step` bases. A tile may begin or end within a step."""
    highest = np.zeros(math.ceil(length / step))
    for start, tile in tiles:
        edges = np.arange(-(start % step), len(tile), step).clip(0)
        points = highest[start // step :][: len(edges)]
        np.maximum(points, np.maximum.reduceat(tile, edges), out=points)
    return highest


def _measures(codes: Codes, step: int) -> tuple[Floats, Floats]:
    """Return the GC share and the observed/expected CpG around each point; NaN in a gap."""
    counts = composition(codes, step, with_masked=False).astype(float)
    reach = WINDOW // step // 2
    window = np.ones(2 * reach + 1)
    known, c, g, cpg = (np.convolve(column, window)[reach:][: len(counts)] for column in counts.T)
    # Beside a gap or an end, a sliver of a window would give a wild value.
    known[(counts[:, 0] == 0) | (known < known.max() / 4)] = np.nan
    return (c + g) / known, cpg * known / np.maximum(c * g, 1)


def _curve(axes: Axes, x: Floats, y: Floats, limit: float, colour: str, label: str) -> None:
    axes.plot(x, y, color=colour, linewidth=0.8)
    axes.axhline(limit, color=GREY, linewidth=0.8, linestyle="--")
    axes.set_ylabel(label)


def _bars(axes: Axes, spans: Spans, row: int, colour: str) -> None:
    # The outline keeps an island in sight when it is narrower than a pixel.
    widths = [(start, end - start) for start, end in spans.tolist()]
    axes.broken_barh(widths, (row - 0.35, 0.7), color=colour, linewidth=0.5)
