import numpy as np
import pytest
from numpy.testing import assert_array_equal

from babe_sim.storage.packing import pack, unpack

SQUARES = np.random.default_rng(0).normal(size=(3, 2, 40, 40))


@pytest.mark.parametrize(
    "array",
    [SQUARES, (SQUARES + SQUARES.mT).astype(np.float32), SQUARES[:, 0].T, SQUARES > 0, np.full(999, np.nan)],
    ids=["square", "symmetric", "strided", "flags", "unknown"],
)
def test_a_squeezed_array_comes_back_as_it_was(array):
    assert_array_equal(unpack(pack({"array": array}, squeeze=True))["array"], array, strict=True)


def test_symmetric_matrices_take_about_half_their_size():
    assert len(pack({"array": SQUARES + SQUARES.mT}, squeeze=True)) < 0.55 * SQUARES.nbytes
