"""From strokes to symbols: where the pen is, which way it goes, how it turns, whether it is up."""

from collections.abc import Sequence

import numpy as np

from applications.handwriting.drawing import Drawing
from hmmcore import soft_codes
from hmmcore.support import Array, Flags, Floats, Ints

N_STEPS = 32
N_STREAMS = 4
DIRECTION, POSITION, TURN, PEN_UP = range(N_STREAMS)
N_ANGLES = 16  # Of directions and of turns, counted anticlockwise from east or straight on.
GRID = 6  # Positions are the points of a 6 × 6 grid, row by row from the bottom left.
N_SLOPES = 4  # Of ink, which has no direction: level, rising, upright and falling.
N_INK_SYMBOLS = GRID**2 * N_SLOPES


def resample(drawings: Sequence[Drawing]) -> tuple[Floats, Flags]:
    """Fit each drawing into the unit square, keeping its shape, and walk it in 32 equal steps.

    So neither the size of the writing nor the speed of the pen matters.

    Returns:
        The (drawings, 33, 2) points, and for each of the 32 steps whether the pen is up, on its
        way from one stroke to the next.
    """
    resampled = np.full((len(drawings), N_STEPS + 1, 2), 0.5)
    lifted = np.zeros((len(drawings), N_STEPS), bool)
    fractions = np.linspace(0, 1, N_STEPS + 1)
    for drawing, out, up in zip(drawings, resampled, lifted, strict=True):
        if drawing.blank:
            continue
        points = drawing.points
        low, high = points.min(axis=0), points.max(axis=0)
        x, y = ((points - (low + high) / 2) / (high - low).max() + 0.5).T
        walked = np.concatenate(([0], np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]).cumsum()))
        marks = fractions * walked[-1]
        out[:, 0], out[:, 1] = np.interp(marks, walked, x), np.interp(marks, walked, y)
        if len(drawing.strokes) > 1:
            firsts = np.cumsum([len(stroke) for stroke in drawing.strokes[:-1]])
            jumps = np.column_stack((walked[firsts - 1], walked[firsts])).ravel()
            up[:] = jumps.searchsorted((marks[1:] + marks[:-1]) / 2) % 2
    return resampled, lifted


def pen_symbols(drawings: Sequence[Drawing], *, backwards: bool = False) -> Array:
    """Return soft codes of shape (drawings, 32 steps, 4 streams, 4 codes), nearest code first.

    The streams are direction, position, turn and pen up. An angle is shared between the two
    symbols on either side of it, and a position among the four grid points around it.

    Example:
        >>> upstroke = Drawing([[(0, 0), (0, 9)]])
        >>> pen_symbols([upstroke])[0, 0, 0, 0].tolist()  # Wholly direction 4 of 16: north.
        (4, 1.0)
    """
    points, lifted = resample(drawings)
    return path_symbols(points, lifted, backwards=backwards)


def path_symbols(points: Floats, lifted: Flags, *, backwards: bool = False) -> Array:
    """Do the same for what `resample` returned."""
    if backwards:
        points, lifted = points[:, ::-1], lifted[:, ::-1]
    headings = _headings(points)
    turns = np.diff(headings, axis=1, prepend=headings[:, :1])
    codes = np.zeros((*lifted.shape, N_STREAMS, 4), np.intp)
    weights = np.zeros(codes.shape)
    for stream, angles in ((DIRECTION, headings), (TURN, turns)):
        sectors, weights[:, :, stream, :2] = _between(angles / (2 * np.pi) * N_ANGLES)
        codes[:, :, stream, :2] = sectors % N_ANGLES
    codes[:, :, POSITION], weights[:, :, POSITION] = _positions(points)
    codes[:, :, PEN_UP, 0], weights[:, :, PEN_UP, 0] = lifted, 1
    steps = (-1, N_STREAMS, 4)
    return soft_codes(codes.reshape(steps), weights.reshape(steps)).reshape(codes.shape)


def ink_histograms(points: Floats, lifted: Flags) -> Floats:
    """Return the share of each drawing's ink at each pair of position and slope.

    It takes what `resample` returned. The order and direction of the strokes leave no trace in it.
    """
    positions, nearness = _positions(points)
    slopes, likeness = _between(_headings(points) / np.pi * N_SLOPES)
    symbols = positions[..., None] * N_SLOPES + slopes[..., None, :] % N_SLOPES
    symbols += N_INK_SYMBOLS * np.arange(len(points))[:, None, None, None]
    ink = ~lifted / np.maximum((~lifted).sum(axis=1, keepdims=True), 1)
    weights = (ink[..., None] * nearness)[..., None] * likeness[..., None, :]
    totals = np.bincount(symbols.ravel(), weights.ravel(), len(points) * N_INK_SYMBOLS)
    return np.asarray(totals, np.float64).reshape(-1, N_INK_SYMBOLS)


def _headings(points: Floats) -> Floats:
    moves = np.diff(points, axis=1)
    return np.asarray(np.arctan2(moves[..., 1], moves[..., 0]))


def _positions(points: Floats) -> tuple[Ints, Floats]:
    """Return the four grid points around the middle of each step, and their shares."""
    middles = (points[:, 1:] + points[:, :-1]) / 2 * (GRID - 1)
    (columns, across), (rows, up) = _between(middles[..., 0]), _between(middles[..., 1])
    columns, rows = columns.clip(0, GRID - 1), rows.clip(0, GRID - 1)
    row, column = [0, 0, 1, 1], [0, 1, 0, 1]
    return rows[..., row] * GRID + columns[..., column], up[..., row] * across[..., column]


def _between(values: Floats) -> tuple[Ints, Floats]:
    """Return the whole numbers on either side of each value, nearer first, and their shares."""
    nearer = np.rint(values)
    gap = values - nearer
    sides = np.stack((nearer, nearer + np.sign(gap)), axis=-1).astype(np.intp)
    return sides, np.stack((1 - abs(gap), abs(gap)), axis=-1)
