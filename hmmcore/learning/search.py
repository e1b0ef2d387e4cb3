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
from hmmcore.learning.rows import EMISSION, START, Rows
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
RIVALS = 8  # How many rearrangements of the winner's states race in one round.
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
    if not given and update.free.keys() - {START}:
        raise InputError("to freeze transitions or emissions, start from a model that has them")
    # The exploring may happen in another process, which would not advance the caller's generator.
    key = int(checks.generator(seed).integers(1 << 62))
    explore = partial(_explore, update, stopping, restarts, key, given)
    if given:  # Its zeros may forbid a sequence to begin or end where an excerpt cuts it.
        return explore(data)

    enough = max(EXCERPT_STEPS, STEPS_PER_PARAMETER * _n_entries(update))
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
    return data.n_steps * per_step + PARAMETER_COST * _n_entries(update)


def _n_entries(update: Update) -> int:
    """Return the number of entries in the rows that have no stated shape."""
    return sum(array.size for i, array in enumerate(update.initial) if i not in update.shapes)


def _explore(
    update: Update,
    stopping: Stopping,
    restarts: int | None,
    key: int,
    given: bool,
    data: TrainingData,
) -> Ascent:
    """Race the starts, challenge the winner, and take the best to its end."""
    n_states, rng = update.template.n_states, np.random.default_rng(key)
    affordable = int(BUDGET / step_cost(update, data))
    usual = min(max(affordable, FEWEST_STARTS), MOST_STARTS) if n_states > 1 else 1
    n_starts = restarts or usual

    # Weights that are shares shrink every count and gain, and with them what is worth having.
    counts = data.total(expect, update.initial)
    scale = min(round(float(counts.visits.sum()) / data.n_steps, 12), 1.0)
    seen = [array / (scale or 1.0) for array in update.seen(counts)]
    places = [update.initial] if given else []
    places += starts.random_starts(update, seen, n_starts - len(places), rng)

    with progress("Trying starts") as tick:
        rough = replace(stopping, tol=ROUGH_TOL * scale)
        race = _Race(data, update, rough, WORTHWHILE * scale, tick)
        best, ends = race.run(places)
        if not given and restarts != 1 and update.initial[EMISSION:]:
            # Where the starts disagree, try twice as many rivals as starts before giving up.
            agreed = race.n_level_with(best, ends) >= AGREEMENT * n_starts
            patience = 1 if agreed else 2 * n_starts // RIVALS
            rounds = min(patience + 2 * n_states, affordable // RIVALS)
            best = race.challenge(best, rounds, patience, rng)
    # If only a rival got there, it did so from one start.
    n_reached = max(race.n_level_with(best, ends), 1)
    return replace(_finish(best, stopping), n_starts=n_starts, n_reached=n_reached)


def _finish(climb: Climb, stopping: Stopping) -> Ascent:
    with progress("Fitting", stopping.max_iter + 1 - len(climb.history)) as tick:
        return climb.advance(stopping, tick).ascent()


@dataclass(frozen=True)
class _Race:
    """Successive halving: most starts show early that they lead nowhere.

    Attributes:
        margin: Objectives closer than this count as level.
    """

    data: TrainingData
    update: Update
    stopping: Stopping
    margin: float
    tick: Callable[[float], None]

    def run(self, places: list[Rows]) -> tuple[Climb, list[float]]:
        """Return the winner, and the objective at which each start won or was dropped."""
        threads = useful_threads(self.update, self.data)
        running = list(thread_map(partial(Climb, self.data, self.update), places, threads))
        ends, lap = [], FIRST_LAP
        while True:
            stopping = replace(self.stopping, max_iter=min(lap, self.stopping.max_iter))
            run = partial(Climb.advance, stopping=stopping, tick=self.tick)
            running = sorted(thread_map(run, running, threads), key=lambda c: -c.objective)
            kept = (len(running) + 1) // 2 if len(running) > 2 else 0
            ends += [climb.objective for climb in running[kept:]]
            if not kept:
                return running[0], ends
            running, lap = running[:kept], 2 * lap

    def challenge(self, best: Climb, rounds: int, patience: int, rng: np.random.Generator) -> Climb:
        """Race rearrangements of the best so far, until `patience` rounds in a row are lost."""
        groups, failures = exchangeable(self.update, self.data.allowed), 0
        for _ in range(rounds):
            places = starts.rearranged(self.update, best.point.counts, groups, RIVALS, rng)
            if not places:
                break
            rival, _ends = self.run(places)
            if rival.objective > best.objective + self.margin:
                best, failures = rival, 0
            else:
                failures += 1
                if failures >= patience:
                    break
        return best

    def n_level_with(self, best: Climb, ends: list[float]) -> int:
        """Return how many of the objectives in `ends` are level with the best."""
        return sum(end > best.objective - self.margin for end in ends)
