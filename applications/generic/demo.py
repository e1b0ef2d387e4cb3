"""The coin demo: two hidden coins, and why Baum-Welch needs more than one start."""

import numpy as np

from applications.demo_result import DemoResult, Illustration, Score
from applications.generic.plot import plot_climbs, plot_coins
from hmmcore import HMM, baum_welch, random_model

TRUTH = HMM(
    start=[0.5, 0.5],
    transition=[[0.1, 0.9], [0.8, 0.2]],
    emission=[[0.6, 0.4], [0.3, 0.7]],
    symbols="HT",
)
TOSSES, TRAINING, HELD_OUT = 30, 3000, 2000
SINGLE_STARTS, SINGLE_UPDATES = 12, 30  # What a first textbook program does, done many times.
NO_BETTER = 1.0  # A gain in log-likelihood below this is no gain, for five more parameters.


def run(download: bool = False) -> DemoResult:
    """Toss the coins, learn them back, and score the result on fresh tosses."""
    rng = np.random.default_rng(0)
    training, held_out = (TRUTH.sample_many(n, TOSSES, rng).symbols for n in (TRAINING, HELD_OUT))
    fit, one_coin = baum_welch(training, 2), baum_welch(training, 1)
    singles = [
        baum_welch(training, random_model(2, "HT", seed), SINGLE_UPDATES, tol=None)
        for seed in range(SINGLE_STARTS)
    ]
    stuck = sum(each.log_likelihood < one_coin.log_likelihood + NO_BETTER for each in singles)
    typical = float(np.median([each.log_likelihood for each in singles]))
    learned, baseline, true = (
        float(model.log_likelihood(held_out).sum()) / len(held_out.values)
        for model in (fit.model, one_coin.model, TRUTH)
    )
    picture = plot_climbs(
        fit, singles, one_coin.log_likelihood, float(TRUTH.log_likelihood(training).sum())
    )
    coins = fit.model.reorder(np.argsort(-fit.model.emission[:, 0]))
    heads, share = coins.emission[:, 0].tolist(), (learned - baseline) / (true - baseline)
    verdict = "Yes" if share > 0.5 else "Not clearly"
    return DemoResult(
        answer=(
            f"{verdict}: the learned coins show heads {heads[0]:.0%} and {heads[1]:.0%} of the "
            f"time (truly 60% and 30%), and on fresh tosses they make {share:.0%} of the gain "
            "that the true coins make over a single coin."
        ),
        terms={
            "log-likelihood": "The logarithm of the probability of the tosses; higher is better.",
            "held-out": "Tosses that the model did not learn from.",
            "Baum-Welch": "The method that improves a model, update by update, from a first guess.",
            "start": "One first guess. Some lead to a poor model, so the search tries many.",
        },
        title="Two hidden coins",
        question="Can tosses alone show that two coins are taking turns?",
        data=f"Synthetic coin tosses: {TRAINING:,} sequences of {TOSSES} from a known model",
        credit="Sampled by this program.",
        method=(
            "The coins show heads 60% and 30% of the time, and usually swap after a toss. "
            f"Baum-Welch with restarts fits two states, which are scored on {HELD_OUT:,} fresh "
            "sequences."
        ),
        scores=[
            Score("Held-out log-likelihood a toss", f"{learned:.4f}", f"{baseline:.4f} (one coin)"),
            Score(
                "Training log-likelihood",
                f"{fit.log_likelihood:.1f}",
                f"{typical:.1f} (the median single start)",
            ),
        ],
        figures={
            "held_out_log_likelihood": learned,
            "baseline_log_likelihood": baseline,
            "true_log_likelihood": true,
            "heads_1": heads[0],
            "heads_2": heads[1],
            "single_starts": SINGLE_STARTS,
            "stuck_starts": stuck,
        },
        pictures=[
            Illustration(
                "coins", plot_coins(coins, TRUTH), "The learned coins, and the true ones."
            ),
            Illustration(
                "coin",
                picture,
                "The climb from each single start, and from the start that won the default search.",
            ),
        ],
        notes=[
            f"The true model scores {true:.4f} a toss on the held-out sequences.",
            f"After {SINGLE_UPDATES} plain updates, {stuck} of {SINGLE_STARTS} single starts are "
            "no better than one biased coin.",
        ],
    )
