"""The four operations of the core benchmark, in this project and in each peer.

Each function returns one callable per operation. A callable does the timed work, and returns a
second one that puts its result in a common form, so that converting is not timed.
"""

import logging

import numpy as np

from hmmcore import baum_welch

OPERATIONS = ("likelihood", "Viterbi", "smoothing", "Baum-Welch")


def _then(work, convert):
    def run():
        result = work()
        return lambda: convert(result)

    return run


def _update(transition_counts, emission_counts):
    rows = (np.asarray(counts) for counts in (transition_counts, emission_counts))
    with np.errstate(invalid="ignore"):
        return np.hstack([c / c.sum(axis=1, keepdims=True) for c in rows])


def ours(model, data, threads=1):
    """Through the public interface. The update also scores the model that it returns."""
    return (
        _then(lambda: model.log_likelihood(data, threads=threads), np.sum),
        _then(lambda: model.viterbi(data, threads=threads), lambda paths: paths.states.values),
        _then(lambda: model.smooth(data, threads=threads), lambda smoothed: smoothed.values),
        _then(
            lambda: baum_welch(data, model, max_iter=1, tol=None, threads=threads),
            lambda fit: _update(fit.model.transition, fit.model.emission),
        ),
    )


def hmmlearn_model(model):
    from hmmlearn.hmm import CategoricalHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    peer = CategoricalHMM(
        model.n_states,
        n_features=model.n_symbols,
        implementation="scaling",
        init_params="",
        n_iter=1,
    )
    peer.startprob_, peer.transmat_ = model.start.copy(), model.transition.copy()
    peer.emissionprob_ = model.emission.copy()
    return peer


def hmmlearn(model, data):
    """In its scaling mode, which is its faster one."""
    peer, x, lengths = hmmlearn_model(model), data.values[:, None], data.lengths
    return (
        _then(lambda: peer.score(x, lengths), float),
        _then(lambda: peer.decode(x, lengths), lambda found: found[1]),
        _then(lambda: peer.predict_proba(x, lengths), np.asarray),
        _then(
            lambda: hmmlearn_model(model).fit(x, lengths),
            lambda fit: _update(fit.transmat_, fit.emissionprob_),
        ),
    )


def deeptime(model, data):
    """Its C++ routines called directly, with their working arrays allocated beforehand."""
    from deeptime.markov.hmm._hmm_bindings import output_models, util

    start, transition = model.start.copy(), model.transition.copy()
    by_symbol, sequences = np.ascontiguousarray(model.emission.T), list(data)
    alpha, beta, gamma = np.ones((3, data.lengths.max(), model.n_states))

    def likelihood():
        return sum(
            util.forward(transition, by_symbol.take(x, 0), start, alpha, len(x)) for x in sequences
        )

    def viterbi():
        return [util.viterbi(transition, by_symbol.take(x, 0), start) for x in sequences]

    def smooth(x):
        table, out = by_symbol.take(x, 0), np.empty((len(x), model.n_states))
        util.forward(transition, table, start, alpha, len(x))
        util.backward(transition, table, beta, len(x))
        util.state_probabilities(alpha, beta, out, len(x))
        return out

    def update():
        moves, pairs = np.zeros((2, *transition.shape))
        emitted = np.zeros(model.emission.shape)
        for x in sequences:
            table = by_symbol.take(x, 0)
            util.forward_backward(transition, table, start, alpha, beta, gamma, pairs, len(x))
            output_models.discrete.update_p_out(x, gamma[: len(x)], emitted)
            moves += pairs
        return _update(moves, emitted)

    return (
        _then(likelihood, float),
        _then(viterbi, np.concatenate),
        _then(lambda: [smooth(x) for x in sequences], np.concatenate),
        _then(update, np.asarray),
    )


def dynamax(model, data):
    """Compiled, in float64, and mapped over the batch, whose sequences must be of one length."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import inference

    arguments = jax.device_put(
        (
            model.start,
            model.transition,
            np.log(model.emission.T),
            data.values.reshape(len(data), -1),
        )
    )

    def compiled(infer, finish=lambda result, x: result):
        @jax.jit
        def run(start, transition, logs, x):
            if len(x) == 1:
                found = jax.tree.map(lambda a: a[None], infer(start, transition, logs[x[0]]))
            else:
                found = jax.vmap(lambda row: infer(start, transition, logs[row]))(x)
            return finish(found, x)

        return lambda: jax.block_until_ready(run(*arguments))

    def counts(posterior, x):
        visits = posterior.smoothed_probs.reshape(-1, model.n_states)
        emitted = jax.ops.segment_sum(visits, x.ravel(), model.n_symbols)
        return posterior.trans_probs.sum(axis=0), emitted.T

    return (
        _then(compiled(inference.hmm_filter, lambda p, x: p.marginal_loglik.sum()), float),
        _then(compiled(inference.hmm_posterior_mode), lambda paths: np.asarray(paths).ravel()),
        _then(
            compiled(inference.hmm_smoother, lambda p, x: p.smoothed_probs),
            lambda smoothed: np.asarray(smoothed).reshape(-1, model.n_states),
        ),
        _then(compiled(inference.hmm_smoother, counts), lambda found: _update(*found)),
    )
