"""Finding a good optimum: many starts race, and then the winner's states are tried elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hmmcore.engine.inference.counting import expect
from hmmcore.errors import InputError
from hmmcore.learning import starts
from hmmcore.learning.data import TrainingData
from hmmcore.learning.extrapolation import Climb
from hmmcore.learning.fit import Ascent, Stopping
from hmmcore.learning.rows import Rows
from hmmcore.learning.symmetry import exchangeable, in_stable_order
from hmmcore.learning.update import Update
from hmmcore.model import Seed
from hmmcore.support import checks
from hmmcore.support.progress_bar import progress
from hmmcore.support.threads import thread_map

FIRST_LAP = 4  # Updates before the worse half of the starts is dropped. Each lap ends twice as far.
ROUGH_TOL = 1e-2  # Gains below this do not change which start is best.
WORTHWHILE = 0.5  # Objectives closer than this are the same optimum, or as good as.
MOST_STARTS, FEWEST_STARTS, MOST_RESTARTS = 32, 4, 10_000
MOVES = 8  # How many moves of a state race in one round.
AGREEMENT = 0.25  # If this share of the starts ends at the best optimum, there are few others.

# The search is scaled to the cost of an E-step, counted in products of two numbers.
STEP_COST = 40  # What a step costs besides its transitions.
# What a free parameter costs. It is set high: with very many, starts only race to memorise.
PARAMETER_COST = 1000
BUDGET = 1e9  # For one E-step of all the starts together.
THREADS_PAY = 1e6  # In a smaller E-step, threads would only queue for the interpreter.

# The starts race on an excerpt, if the data are over twice as long as both of these.
EXCERPT_STEPS, STEPS_PER_PARAMETER = 50_000, 200


def search(
    data: TrainingData,
    update: Update,
    stopping: Stopping,
    restarts: int | None,
    seed: Seed,
    *,
    given: bool,
) -> Ascent:
    """Return the best ascent that was found, taken to its end.

    Args:
        data: What to climb on.
        update: How to climb.
        stopping: How far to take one start.
        restarts: The number of starts; by default as many as pay.
        seed: For the random starts.
        given: Whether the template is the caller's own model, and so a start in its own right.
    """
    if restarts is not None:
        restarts = checks.whole("restarts", restarts, 1, MOST_RESTARTS)
    if not given and update.free.keys() - {0}:
        raise InputError("to freeze transitions or emissions, start from a model that has them")
    key = int(checks.generator(seed).integers(1 << 62))
    explore = partial(_explore, update, stopping, restarts, key, given)
    if given:  # Its zeros may forbid a sequence to begin or end where an excerpt cuts it.
        return explore(data)

    enough = max(EXCERPT_STEPS, STEPS_PER_PARAMETER * _size(update))
    period = max(data.n_steps // enough, 1)
    best = data.on_excerpt(explore, period)
    if period > 1:
        start = starts.softened(update, update.parameters(best.estimate))
        whole = _finish(Climb(data, update, start), stopping)
        best = replace(whole, n_starts=best.n_starts, n_reached=best.n_reached)
    return in_stable_order(best, update, data.allowed)


def useful_threads(update: Update, data: TrainingData) -> int | None:
    """Return the threads among which to share climbs or chains."""
    return data.threads if step_cost(update, data) > THREADS_PAY else 1


def step_cost(update: Update, data: TrainingData) -> int:
    """Return about how many products of two numbers an E-step is worth."""
    per_step = update.template.n_states**2 + STEP_COST
    return data.n_steps * per_step + PARAMETER_COST * _size(update)


def _size(update: Update) -> int:
    """Return the number of entries in the rows that have no stated shape."""
    return sum(array.size for i, array in enumerate(update.fixed) if i not in update.shapes)


def _explore(
    update: Update,
    stopping: Stopping,
    restarts: int | None,
    key: int,
    given: bool,
    data: TrainingData,
) -> Ascent:
    n_states, rng = update.template.n_states, np.random.default_rng(key)
    affordable = int(BUDGET / step_cost(update, data))
    count = restarts or (min(max(affordable, FEWEST_STARTS), MOST_STARTS) if n_states > 1 else 1)
    counts = data.total(expect, update.fixed)
    # Weights that are shares shrink every gain, and with them what is worth having.
    scale = min(round(float(counts.visits.sum()) / data.n_steps, 12), 1.0)
    seen, margin = [array / (scale or 1.0) for array in update.seen(counts)], WORTHWHILE * scale
    places = [update.fixed] * given + starts.random_starts(update, seen, count - given, rng)

    with progress("Trying starts") as tick:
        race = _Race(data, update, replace(stopping, tol=ROUGH_TOL * scale), tick)
        best, ends = race.run(places)
        if not given and restarts != 1 and len(update.fixed) > 2:
            # Where the starts disagree, try twice as many moves as starts before giving up.
            patience = (
                1 if _reached(best, ends, margin) >= AGREEMENT * count else 2 * count // MOVES
            )
            groups, failures = exchangeable(update, data.allowed), 0
            for _round in range(min(patience + 2 * n_states, affordable // MOVES)):
                if not (places := starts.moves(update, best.point.counts, groups, MOVES, rng)):
                    break
                rival, _ = race.run(places)
                if rival.point.objective > best.point.objective + margin:
                    best, failures = rival, 0
                elif (failures := failures + 1) >= patience:
                    break
    # If only moves got there, they did so from one start.
    reached = max(_reached(best, ends, margin), 1)
    return replace(_finish(best, stopping), n_starts=count, n_reached=reached)


def _reached(best: Climb, ends: list[float], margin: float) -> int:
    return sum(end > best.point.objective - margin for end in ends)


def _finish(climb: Climb, stopping: Stopping) -> Ascent:
    with progress("Fitting", stopping.max_iter + 1 - len(climb.history)) as tick:
        return climb.advance(stopping, tick).ascent()


@dataclass(frozen=True)
class _Race:
    """Successive halving: most starts show early that they lead nowhere."""

    data: TrainingData
    update: Update
    stopping: Stopping
    tick: Callable[[float], None]

    def run(self, places: list[Rows]) -> tuple[Climb, list[float]]:
        """Return the winner, and the objective at which each start won or was dropped."""
        threads = useful_threads(self.update, self.data)
        running = list(thread_map(partial(Climb, self.data, self.update), places, threads))
        ends, lap = [], FIRST_LAP
        while True:
            stopping = replace(self.stopping, max_iter=min(lap, self.stopping.max_iter))
            run = partial(Climb.advance, stopping=stopping, tick=self.tick)
            running = sorted(thread_map(run, running, threads), key=lambda c: -c.point.objective)
            kept = (len(running) + 1) // 2 if len(running) > 2 else 0
            ends += [climb.point.objective for climb in running[kept:]]
            if not kept:
                return running[0], ends
            running, lap = running[:kept], 2 * lap
