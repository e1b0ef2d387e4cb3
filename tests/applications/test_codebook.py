import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

from applications import Codebook
from applications.recognition.quantiser import SOFT_CODE, _nearest
from hmmcore import InputError, ModelFileError, storage


@pytest.fixture(scope="module")
def traces():
    rng = np.random.default_rng(0)
    return [rng.normal(size=(length, 3)) * (1, 10, 100) for length in (900, 40, 1500)]


def test_codes_are_the_nearest_centres_in_standard_units(traces):
    codebook = Codebook(20, n_nearest=3).fit(traces)
    coded, joined = codebook.transform(traces), np.concatenate(traces)
    distances = cdist(joined, codebook.centers_[0], "seuclidean", V=joined.var(axis=0)) ** 2
    chosen = np.take_along_axis(distances, coded.values["code"][:, 0], axis=1)
    assert coded.lengths.tolist() == [900, 40, 1500]
    np.testing.assert_allclose(chosen, np.sort(distances)[:, :3], rtol=1e-3, atol=1e-6)
    expected = np.exp(-chosen / (2 * distances.min(axis=1).mean() / 3))
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(coded.values["weight"][:, 0], expected, atol=2e-3)


def test_units_do_not_matter(traces):
    scaled = [trace * (1e-6, 1, 1e6) + (5, 0, 1e9) for trace in traces]
    first, second = (Codebook(8).fit_transform(x).values["code"][..., 0] for x in (traces, scaled))
    assert (first == second).mean() > 0.99


def test_each_stream_sees_its_own_columns_and_skips_missing_values(traces):
    codebook = Codebook([4, 9], streams=[[0], [1, 2]]).fit(traces)
    (coded,) = codebook.transform([[[0, 1, 2], [np.nan, 1, 2]]])
    assert [centres.shape for centres in codebook.centers_] == [(4, 1), (9, 2)]
    np.testing.assert_allclose(coded["weight"].sum(axis=2), [[1, 1], [0, 1]])
    np.testing.assert_array_equal(coded[0, 1], coded[1, 1])


def test_data_with_few_values_get_as_many_codes():
    codebook = Codebook(64).fit([np.tile([[0, 7], [1, 7], [0, 7]], (50, 1))])
    np.testing.assert_allclose(sorted(codebook.centers_[0].tolist()), [[0, 7], [1, 7]], atol=1e-5)
    assert codebook.transform([[[1e300, 7]]])[0]["weight"].sum() == pytest.approx(1)


def test_a_saved_codebook_gives_the_same_codes(traces, tmp_path):
    codebook = Codebook(8, streams=[range(2), [2]]).fit(traces)
    codebook.save(tmp_path / "book")
    loaded = Codebook.load(tmp_path / "book")
    np.testing.assert_array_equal(
        loaded.transform(traces).values, codebook.transform(traces).values
    )


@pytest.mark.parametrize(
    "damage", [{"columns": np.array([0, 1, 9])}, {"centres": np.zeros((4, 2))}, {"width": 0.0}]
)
def test_a_damaged_codebook_is_refused(traces, tmp_path, damage):
    tree = Codebook(4).fit(traces).quantiser_.to_dict()
    tree["books"][0].update(damage)
    storage.save(tmp_path / "book", "codebook", {"settings": {}, "quantiser": tree})
    with pytest.raises(ModelFileError, match="damaged"):
        Codebook.load(tmp_path / "book")


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({}, [], "empty"),
        ({}, ["abc"], "numbers"),
        ({}, [[1.0, 2.0], [3.0, np.inf]], "position 1 of sequence 1"),
        ({"n_codes": 10**6}, [[1.0, 2.0]], "limit"),
        ({"streams": [[1]]}, [[1.0, 2.0]], "columns from 0 to 0"),
        ({"n_codes": [2, 2]}, [[1.0, 2.0]], "2 entries for 1"),
    ],
)
def test_bad_input_is_named(settings, data, message):
    with pytest.raises(InputError, match=message):
        Codebook(**settings).fit(data)


def test_transform_needs_a_fit_on_as_many_features(traces):
    with pytest.raises(NotFittedError):
        Codebook().transform(traces)
    with pytest.raises(InputError, match="3 feature"):
        Codebook(4).fit(traces).transform([np.zeros((5, 2))])


def test_a_stream_of_one_column_needs_no_list_and_can_be_saved(tmp_path):
    data = [np.random.default_rng(0).normal(size=(30, 2))]
    codebook = Codebook(4, streams=[0, 1]).fit(data)
    codebook.save(tmp_path / "book")
    assert (
        Codebook.load(tmp_path / "book").transform(data)[0] == codebook.transform(data)[0]
    ).all()


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_one_table_is_not_taken_for_many_sequences(traces, form):
    with pytest.raises(InputError, match=r"shape \(900, 3\).*pass \[X\]"):
        Codebook(2).fit(form(traces[0]))
    with pytest.raises(InputError, match=r"shape \(900, 1\)"):
        Codebook(2).fit([traces[0][:, 0]]).transform(form(traces[0][:, :1]))


def test_columns_are_matched_by_name(traces, tmp_path):
    frames = [pd.DataFrame(trace, columns=list("xyz")) for trace in traces]
    Codebook(8).fit(frames).save(tmp_path / "book")
    codebook = Codebook.load(tmp_path / "book")
    shuffled = codebook.transform([frame[list("zxy")] for frame in frames])
    np.testing.assert_array_equal(shuffled.values, codebook.transform(traces).values)
    with pytest.raises(InputError, match="columns in training"):
        codebook.transform([frames[0].rename(columns={"z": "t"})])


def test_the_compiled_search_agrees_with_plain_python():
    rng = np.random.default_rng(0)
    points = np.float32([*rng.normal(size=(20, 2)), (1e9, -1e9), (0, 0), (np.nan, 0)])
    centres = np.float32([*rng.normal(size=(36, 2)), (0, 0), (0, 0)]).T.copy()
    results = []
    for search in (_nearest, getattr(_nearest, "py_func", _nearest)):
        results.append(soft := np.zeros((len(points), 3), SOFT_CODE))
        search(points, centres, 0.3, soft["code"], soft["weight"])
    np.testing.assert_array_equal(results[0]["code"], results[1]["code"])
    np.testing.assert_allclose(results[0]["weight"], results[1]["weight"], rtol=1e-14)
    assert results[0]["code"][-2, :2].tolist() == [36, 37]  # A tie goes to the lower code.
