import io
import json
import random
import tracemalloc
import zipfile

import numpy as np
import pytest

from hmmcore import storage
from hmmcore.errors import InputError, ModelFileError

TREE = {
    "names": ["é", 2, None],
    "count": np.int64(3),
    "parts": [{"table": np.arange(6.0).reshape(2, 3).T / 7}, np.zeros((0, 2), np.uint8)],
}


@pytest.fixture
def file(tmp_path):
    storage.save(tmp_path / "model", "toy", TREE)
    return tmp_path / "model"


def load(file):
    return storage.load(file, "toy", lambda tree: tree)


def rewrite(file, members=(), **changes):
    with zipfile.ZipFile(file) as archive:
        old = {name: archive.read(name) for name in archive.namelist()}
    header = json.dumps(json.loads(old["model.json"]) | changes)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in {**old, "model.json": header, **dict(members)}.items():
            archive.writestr(name, data)


def test_round_trip_is_exact_and_saving_is_repeatable(file):
    np.testing.assert_equal(load(file), TREE)
    assert load(file)["parts"][1].dtype == np.uint8
    storage.save(file.with_name("again"), "toy", TREE)
    assert file.with_name("again").read_bytes() == file.read_bytes()


def test_what_cannot_be_saved_leaves_the_old_file(file):
    with pytest.raises(InputError, match="cannot save"):
        storage.save(file, "toy", {"names": [object()]})
    np.testing.assert_equal(load(file), TREE)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kind": "tagger"}, "of kind 'tagger', not 'toy'"),
        ({"version": 3}, "newer.*upgrade"),
        ({"format": "other"}, "not a model saved by"),
        ({"version": "one"}, "damaged"),
        ({"content": [{"$array": "absent.npy"}]}, "damaged"),
        ({"content": [{"$array": "0.npy"}] * 2}, "damaged"),
    ],
)
def test_foreign_headers(file, changes, cause):
    rewrite(file, **changes)
    with pytest.raises(ModelFileError, match=f"model: .*{cause}"):
        load(file)


def test_content_that_the_model_rejects(file):
    with pytest.raises(ModelFileError, match="damaged"):
        storage.load(file, "toy", lambda tree: tree["absent"])


def test_a_pickle_is_not_run(file):
    class Trap:
        def __reduce__(self):
            return open, (str(file.with_name("sprung")), "w")

    np.save(buffer := io.BytesIO(), np.array([Trap()]), allow_pickle=True)
    rewrite(file, {"0.npy": buffer.getvalue()})
    with pytest.raises(ModelFileError):
        load(file)
    assert not file.with_name("sprung").exists()


def test_an_array_that_claims_to_be_huge_is_not_allocated(file):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**8,)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    rewrite(file, {"0.npy": buffer.getvalue()})
    tracemalloc.start()
    with pytest.raises(ModelFileError):
        load(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**7


def test_limit_on_size(file, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(ModelFileError, match="more than the limit"):
        load(file)
    with pytest.raises(InputError, match="larger than the limit"):
        storage.save(file, "toy", TREE)


def test_damage_is_refused_or_harmless(file):
    whole, rng = file.read_bytes(), random.Random(0)
    for length in range(0, len(whole), 7):
        file.write_bytes(whole[:length])
        with pytest.raises(ModelFileError):
            load(file)
    for position in range(len(whole)):
        file.write_bytes(whole[:position] + rng.randbytes(1) + whole[position + 1 :])
        try:
            np.testing.assert_equal(load(file), TREE)
        except ModelFileError as error:
            assert str(file) in str(error)
