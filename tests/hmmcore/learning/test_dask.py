"""Dask bags, on worker processes that listen on loopback."""

import os
import signal

import dask.bag
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

from hmmcore import (
    ImpossibleSequenceError,
    InputError,
    Poisson,
    Sequences,
    baum_welch,
    gibbs,
    left_to_right_model,
    random_model,
    variational_bayes,
    viterbi_training,
)
from hmmcore.learning import search
from hmmcore.learning.bags import BagData


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def data(separated):
    return [separated(3).sample(20 + 7 * i, i).symbols for i in range(30)]


@pytest.mark.parametrize("learn", [baum_welch, variational_bayes, viterbi_training])
def test_a_bag_gives_the_local_result(client, data, learn, assert_same):
    model = random_model(3, 6)
    local = learn(data, model, 4, None)
    spread = learn(dask.bag.from_sequence(data, npartitions=10), model, 4, None)
    assert_same(spread.model, local.model, 1e-10)
    assert_allclose(spread.history, local.history, rtol=0, atol=1e-10)


def test_a_search_finds_the_names_and_skips_empty_partitions(client, data, assert_same):
    words = ["".join("abcdef"[i] for i in x) for x in data]
    bag = dask.bag.from_sequence(words, npartitions=5).filter(lambda word: len(word) > 70)
    local = baum_welch(Sequences([word for word in words if len(word) > 70]), 3)
    spread = baum_welch(bag, 3)
    assert spread.model.symbols == tuple("abcdef")
    assert_same(spread.model, local.model, 1e-10)


@pytest.mark.parametrize("learn", [baum_welch, variational_bayes])
def test_an_excerpt_does_not_depend_on_the_partitions(learn, separated, monkeypatch, assert_same):
    monkeypatch.setattr(search, "EXCERPT_STEPS", 1000)
    data = [separated(2).sample(700 + 99 * i, i).symbols for i in range(12)]
    with dask.config.set(scheduler="synchronous"):
        spread = learn(dask.bag.from_sequence(data, npartitions=5), 2)
    assert_same(spread.model, learn(data, 2).model, 1e-10)


def test_frames_shapes_weights_ends_and_clusters_give_the_local_result(assert_same):
    rng = np.random.default_rng(0)
    frames = [
        pd.DataFrame(
            {"x": rng.normal(4 * (i % 2), 1, 9), "n": rng.poisson(3, 9), "s": [*"aabbcbbaa"]}
        )
        for i in range(8)
    ]
    options = {"symbols": {"x": None, "n": Poisson(), "s": None}, "end": True, "clusters": 2}
    options |= {"weights": np.arange(1, 9), "restarts": 2}
    with dask.config.set(scheduler="synchronous"):
        bag = dask.bag.from_sequence(range(8), npartitions=3).map(frames.__getitem__)
        spread = baum_welch(bag, 2, 3, **options)
        with pytest.raises(InputError, match=r"shape \(3, 1\)"):
            baum_welch(dask.bag.from_sequence([[0], [1], [0]]), 2)
    local = baum_welch(frames, 2, 3, **options)
    assert_same(spread.model, local.model, 1e-9)
    assert spread.bic == pytest.approx(local.bic)


def test_errors_name_the_partition(client):
    bag = dask.bag.from_sequence([[0, 1], [0], [0, 1], [0, 1, 0]], npartitions=2)
    model = left_to_right_model(2, 2).replace(emission=np.eye(2))
    with pytest.raises(ImpossibleSequenceError, match=r"partition 1 .* sequence 1 .* position 2"):
        baum_welch(bag, model)
    with pytest.raises(InputError, match="in memory"):
        gibbs(bag, 2)


def test_a_killed_worker_changes_nothing(client, data, monkeypatch, assert_same):
    total, passes = BagData.total, []

    def kill_at_the_third_pass(self, *arguments):
        passes.append(None)
        if len(passes) == 3:
            held = client.has_what()
            busiest = max(held, key=lambda worker: len(held[worker]))
            assert held[busiest]
            os.kill(client.run(os.getpid)[busiest], signal.SIGKILL)
        return total(self, *arguments)

    monkeypatch.setattr(BagData, "total", kill_at_the_third_pass)
    model = random_model(3, 6)
    spread = baum_welch(dask.bag.from_sequence(data, npartitions=4), model, 6, None)
    assert len(passes) == 7
    assert_same(spread.model, baum_welch(data, model, 6, None).model, 1e-10)
