import subprocess
import sys

import numpy as np
import pytest
from zits.planted import plant

from tensift import ZITS, InputError, load_model, save_model
from tensift.zits import model_file


@pytest.fixture(scope="module")
def contacts():
    return plant(np.arange(30) % 2, dropout=0.3, n_bins=(24, 20)).contacts


@pytest.fixture(scope="module")
def saved(contacts, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    save_model(ZITS().fit(contacts), path)
    return path


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_loaded_model_answers_as_the_fitted_one(contacts, method, tmp_path):
    zits = ZITS(method=method, n_clusters=2).fit(contacts.select(slice(20)), batches="aabb" * 5)
    save_model(zits, tmp_path / "no extension")
    loaded = load_model(tmp_path / "no extension")
    assert loaded.get_params() == zits.get_params()
    assert (loaded.cells_, loaded.chosen_, loaded.cautions_) == (
        zits.cells_,
        zits.chosen_,
        zits.cautions_,
    )
    np.testing.assert_array_equal(loaded.transform(contacts), zits.transform(contacts))
    np.testing.assert_array_equal(loaded.denoise(contacts, "chr2"), zits.denoise(contacts, "chr2"))


def test_loading_needs_neither_pickle_nor_scikit_learn(saved):
    with np.load(saved, allow_pickle=False) as archive:
        assert all(array.dtype != object for array in archive.values())
    code = (
        "import sys, tensift.zits.model_file as m; m.load_fitted(sys.argv[1]).labels; "
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved], check=True)


def test_other_versions_and_damaged_files_are_refused(saved, tmp_path, monkeypatch):
    (tmp_path / "cut.npz").write_bytes(saved.read_bytes()[:5000])
    np.savez(tmp_path / "other.npz", counts=[1])
    for name in ("cut.npz", "other.npz"):
        with pytest.raises(InputError, match=f"{name} is not a whole"):
            load_model(tmp_path / name)
    monkeypatch.setattr(model_file, "VERSION", 1)
    with pytest.raises(InputError, match=r"tensift-zits 2.*Upgrade"):
        load_model(saved)


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="fit first"):
        save_model(ZITS(), tmp_path / "model.npz")
