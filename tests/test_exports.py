import pytest

import babe_sim


def test_every_public_name_is_imported_on_first_use():
    assert {"Scenario", "Simulation", "InputError", "plot_receipt"} <= set(dir(babe_sim))
    assert [getattr(babe_sim, name).__name__ for name in babe_sim.__all__] == babe_sim.__all__


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'Senario'"):
        _ = babe_sim.Senario
