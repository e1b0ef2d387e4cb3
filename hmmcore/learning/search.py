"""Finding a good optimum: many starts race, and then the winner's states are tried elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hmmcore.errors import InputError
from hmmcore.learning import starts
from hmmcore.learning.loop import Climb, Learner
from hmmcore.learning.symmetry import exchangeable, stable_order
from hmmcore.learning.training import Training
from hmmcore.learning.update import Rows, Update
from hmmcore.support import checks
from hmmcore.support.arrays import Ints
from hmmcore.support.progress_bar import progress
from hmmcore.support.threads import thread_map

FIRST_LAP = 4  # Updates before the worse half of the starts is dropped. Each lap ends twice as far.
ROUGH_TOL = 1e-2  # Gains below this do not change which start is best.
WORTHWHILE = 0.5  # A smaller gain from moving a state is the same optimum, or as good as.
MOST_STARTS, FEWEST_STARTS, MOST_RESTARTS = 32, 4, 10_000
MOVES, MERGES = 6, 2  # What races in one round: moves of a state, and plain merges of two.

# The search is scaled to the cost of an E-step, counted in products of two numbers.
STEP_COST = 40  # What a step costs besides its transitions.
BUDGET = 1e9  # For one E-step of all the starts together.
THREADS_PAY = 1e6  # In a smaller E-step, threads would only queue for the interpreter.

# The starts race on an excerpt, if the data are over twice as long as both of these.
EXCERPT_STEPS, STEPS_PER_PARAMETER = 50_000, 200


def learn(
    learner: Learner,
    data: Training,
    *,
    given: bool,
    restarts: int | None,
    rng: np.random.Generator,
) -> Climb:
    """Return the best climb that was found, taken to its end.

    Args:
        learner: How to climb.
        data: What to climb on.
        given: Whether the template is the caller's own model, and so a start in its own right.
        restarts: The number of starts; by default 1 if a model is given, or else as many as pay.
        rng: For the random starts.
    """
    if restarts is not None:
        restarts = checks.whole("restarts", restarts, 1, MOST_RESTARTS)
    update = learner.update
    if given and (restarts or 1) == 1:
        return finish(begin(learner, data, update.fixed), data)

    if not given and not all(update.learnable(i).all() for i in range(1, len(update.fixed))):
        raise InputError("to freeze transitions or emissions, start from a model that has them")

    learner = replace(learner, leaps=True)
    search = partial(_search, learner, given, restarts, int(rng.integers(1 << 62)))
    if given:  # Its zeros may forbid a sequence to begin or end where an excerpt cuts it.
        return search(data)
    enough = max(EXCERPT_STEPS, STEPS_PER_PARAMETER * sum(array.size for array in update.fixed))
    period = max(data.n_steps // enough, 1)
    best = data.on_excerpt(search, period)
    if period == 1:
        return best
    rows = starts.softened(update, update.parameters(best.point.estimate))
    return finish(begin(learner, data, rows), data)


def begin(learner: Learner, data: Training, rows: Rows) -> Climb:
    """Return a climb that stands at a model's parameters."""
    estimate = learner.update.first_estimate(rows, lambda: data.total(learner.count, rows))
    return Climb(learner, data, estimate)


def finish(climb: Climb, data: Training) -> Climb:
    """Go on until the climb converges or has made all its updates."""
    learner = climb.learner
    with progress("Fitting", learner.max_iter + 1 - len(climb.history)) as tick:
        return climb.advance(data, learner.max_iter, learner.tol, tick)


def final_order(climb: Climb, data: Training) -> Ints:
    """Return the stable order of the states where a climb ended, with any unused ones last."""
    update = climb.learner.update
    rows, unused = update.parameters(climb.point.estimate), climb.counts.visits < 1
    return stable_order(rows, exchangeable(update, data.allowed), last=unused)


def useful_threads(update: Update, data: Training) -> int | None:
    """Return the threads among which to share climbs or chains."""
    return data.threads if step_cost(update, data) > THREADS_PAY else 1


def step_cost(update: Update, data: Training) -> int:
    """Return about how many products of two numbers an E-step is worth."""
    n_parameters = sum(array.size for array in update.fixed)
    return data.n_steps * (update.template.n_states**2 + STEP_COST) + STEP_COST * n_parameters


def _search(learner: Learner, given: bool, restarts: int | None, key: int, data: Training) -> Climb:
    update, rng = learner.update, np.random.default_rng(key)
    n_states = update.template.n_states
    affordable = int(BUDGET / step_cost(update, data))
    count = restarts or (min(max(affordable, FEWEST_STARTS), MOST_STARTS) if n_states > 1 else 1)
    seen = update.seen(data.total(learner.count, update.fixed))
    places = [update.fixed] * given + starts.random_starts(update, seen, count - given, rng)

    with progress("Trying starts") as tick:
        race = _Race(learner, data, useful_threads(update, data), tick)
        best = race.winner(places)
        movable = not given and restarts != 1 and len(update.fixed) > 2 and n_states > 1
        if movable and len(exchangeable(update, data.allowed)) == 1:
            for _ in range(min(n_states, affordable // MOVES)):
                if not (places := _moves(best, rng)):
                    break
                rival = race.winner(places)
                if rival.point.objective < best.point.objective + WORTHWHILE:
                    break
                best = rival
    return finish(best, data)


def _moves(climb: Climb, rng: np.random.Generator) -> list[Rows]:
    """Return starts that mend the usual flaw: two states doing one job, and one state doing two."""
    update = climb.learner.update
    counts = update.seen(climb.counts)
    pairs = starts.closest_pairs(counts)
    moves = []
    for turn in range(MOVES if len(counts[0]) > 2 else 0):
        kept, freed = pairs[0 if turn % 3 < 2 else 1 + turn // 3]
        rest = starts.merged(counts, kept, freed)
        work = rest[0] + rest[1].sum(axis=0)
        moves.append(starts.split(rest, rng.choice(len(work), p=work / work.sum()), freed, rng))
    if update.empties_states:
        used = climb.counts.visits >= 1
        both_used = [pair for pair in pairs if used[list(pair)].all()]
        moves += [starts.merged(counts, *pair) for pair in both_used[:MERGES]]
    return [starts.from_counts(update, move) for move in moves]


@dataclass(frozen=True)
class _Race:
    """Successive halving: most starts show early that they lead nowhere."""

    learner: Learner
    data: Training
    threads: int | None
    tick: Callable[[float], None]

    def winner(self, places: list[Rows]) -> Climb:
        field = list(thread_map(partial(begin, self.learner, self.data), places, self.threads))
        lap = FIRST_LAP
        while True:
            run = partial(Climb.advance, data=self.data, until=lap, tol=ROUGH_TOL, tick=self.tick)
            field = sorted(thread_map(run, field, self.threads), key=lambda c: -c.point.objective)
            if len(field) <= 2:
                return field[0]
            field, lap = field[: (len(field) + 1) // 2], 2 * lap
