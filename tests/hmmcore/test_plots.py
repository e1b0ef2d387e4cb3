import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch
from numpy.testing import assert_allclose

from hmmcore import (
    HMM,
    InputError,
    Normal,
    Streams,
    baum_welch,
    left_to_right_model,
    plots,
    random_model,
    sticky_model,
)
from hmmcore.support.display import duration

X = ["walk", "shop", "clean"]


def test_the_diagram_has_an_arrow_for_each_transition():
    (axes,) = plots.plot_states(left_to_right_model(4, 2, skip=1)).axes
    assert sum(isinstance(patch, FancyArrowPatch) for patch in axes.patches) == 4 + 3 + 2


def test_a_state_that_is_seldom_left_keeps_its_exits():
    model = sticky_model(3, 2, stay=0.999)
    for least, n_arrows in ((None, 9), (0.01, 3)):
        assert len(plots.plot_states(model, least).axes[0].patches) == n_arrows + 3


def test_the_matrices_are_the_models(weather):
    _, transition, emission = plots.plot_matrices(weather).axes
    assert_allclose(transition.images[0].get_array(), weather.transition)
    assert [label.get_text() for label in emission.get_xticklabels()] == X


def test_the_trellis_shows_the_best_path(weather):
    assert list(plots.plot_trellis(weather, X).axes[0].lines[0].get_ydata()) == [1, 0, 0]


@pytest.mark.parametrize("plot", [plots.plot_trellis, plots.plot_posterior])
def test_an_iterator_is_drawn_as_its_list(plot, weather):
    assert plot(weather, iter(X)).png(dpi=30) == plot(weather, X).png(dpi=30)


def test_a_long_posterior_is_averaged():
    model = sticky_model(9, 4)
    x = model.sample(6000).symbols
    image = plots.plot_posterior(model, x).axes[0].images[0].get_array()
    assert_allclose(image.T, model.smooth(x).reshape(-1, 6, 9).mean(axis=1))


def test_many_streams_get_rows_of_panels_and_measurements_their_means():
    shape = Normal().covering(range(100))
    matrices = [shape.rows([20, 70], [5, 9]), *[np.full((2, 3), 1 / 3)] * 9]
    streams = Streams(matrices, {"heat": shape} | dict.fromkeys("abcdefghi", "xyz"))
    model = sticky_model(2, 1).replace(emission=streams)
    panels = {axes.get_title("left"): axes for axes in plots.plot_matrices(model).axes}
    assert_allclose(panels["heat"].lines[0].get_xdata(), [20, 70])
    assert [label.get_text() for label in panels["i"].get_xticklabels()] == list("xyz")
    assert "heat mean sd 0 20 5 1 70 9" in " ".join(repr(model).split())


def test_streams_of_two_symbols_share_a_panel():
    marks = np.random.default_rng(0).random((2, 10))
    model = sticky_model(2, 1).replace(emission=Streams([np.c_[1 - p, p] for p in marks.T]))
    assert_allclose(plots.plot_matrices(model).axes[2].images[0].get_array(), marks)


def test_a_huge_matrix_keeps_its_largest_entries():
    model = HMM([1], [[1]], np.eye(1, 49_000, 777))
    image = plots.plot_matrices(model).axes[2].images[0].get_array()
    assert image.size <= 400 and image.max() == 1


def test_a_stay_of_any_length_is_short_to_write():
    assert list(map(duration, [2.5, 1e200, np.inf])) == ["2.5", "1e+200", "inf"]


def test_the_learning_curve():
    assert list(plots.plot_learning_curve([-3, -2]).axes[0].lines[0].get_ydata()) == [-3, -2]


def test_names_are_drawn_as_text(weather, tmp_path):
    model = weather.replace(states=[r"$\bad{$", "_hidden"])
    for figure in (
        plots.plot_states(model),
        plots.plot_matrices(model),
        plots.plot_trellis(model, X),
        plots.plot_posterior(model, X, truth=["_hidden"] * 3),
    ):
        figure.save(tmp_path / "picture.svg")
        assert "_hidden" in (tmp_path / "picture.svg").read_text()


def test_what_cannot_be_read_is_refused():
    with pytest.raises(InputError, match="plot_matrices"):
        plots.plot_states(random_model(40, 2))
    with pytest.raises(InputError, match="plot_posterior"):
        plots.plot_trellis(random_model(2, 2), np.zeros(5000, int))
    with pytest.raises(InputError, match="not a list"):
        plots.plot_learning_curve([baum_welch("ab", 1)])
