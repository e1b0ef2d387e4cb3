"""The usual way to classify sequences with hmmlearn: one left-to-right model for each class."""

import logging

import numpy as np
from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM

N_STATES = 8
N_ITER = 10
N_MIXTURES = 3

logging.getLogger("hmmlearn").setLevel(logging.ERROR)


class HmmlearnClassifier:
    """`kind` is "categorical" (with `n_symbols`), "gaussian" or "gmm".

    Like ours, each model starts from equal segments of its sequences, which serves hmmlearn far
    better than its own start.
    """

    def __init__(self, kind: str, n_symbols: int = 0) -> None:
        self.kind, self.n_symbols = kind, n_symbols

    def fit(self, sequences, labels):
        self.labels = sorted(set(labels))
        self.models = [
            self._fit([x for x, own in zip(sequences, labels, strict=True) if own == label])
            for label in self.labels
        ]
        return self

    def predict(self, sequences):
        scores = [[model.score(x) for model in self.models] for x in sequences]
        return np.array(self.labels)[np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)]

    def _fit(self, sequences):
        values, lengths = np.concatenate(sequences), list(map(len, sequences))
        states = np.concatenate([np.arange(n) * N_STATES // n for n in lengths])
        parts = [values[states == state] for state in range(N_STATES)]
        shared = {"n_iter": N_ITER, "init_params": "", "random_state": 0, "transmat_prior": 1.001}
        if self.kind == "categorical":
            model = CategoricalHMM(
                N_STATES,
                n_features=self.n_symbols,
                emissionprob_prior=1.1,
                implementation="scaling",
                **shared,
            )
            counts = np.array([np.bincount(p[:, 0], minlength=self.n_symbols) for p in parts]) + 0.1
            model.emissionprob_ = counts / counts.sum(axis=1, keepdims=True)
        else:
            means = np.array([part.mean(axis=0) for part in parts], float)
            variances = np.array([part.var(axis=0) for part in parts], float) + 1e-2
            if self.kind == "gaussian":
                model = GaussianHMM(N_STATES, "diag", **shared)
                model.means_, model.covars_ = means, variances
            else:
                # The prior on variances keeps a component with few frames from collapsing.
                prior = {"covars_prior": -1.0, "covars_weight": values.var(axis=0) / 20}
                model = GMMHMM(N_STATES, N_MIXTURES, covariance_type="diag", **prior, **shared)
                nudges = np.random.default_rng(0).normal(
                    0, 0.3, (N_STATES, N_MIXTURES, len(means.T))
                )
                model.means_ = means[:, None] + nudges * np.sqrt(variances)[:, None]
                model.covars_ = np.repeat(variances[:, None], N_MIXTURES, axis=1)
                model.weights_ = np.full((N_STATES, N_MIXTURES), 1 / N_MIXTURES)
        model.startprob_ = np.eye(N_STATES)[0]
        model.transmat_ = 0.7 * np.eye(N_STATES) + 0.3 * np.eye(N_STATES, k=1)
        model.transmat_[-1, -1] = 1
        return model.fit(values, lengths)
