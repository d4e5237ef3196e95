import pytest


@pytest.mark.parametrize("option", [("--seed", 0), ("--driver-file", "fairs.csv"), ("--resume", "other")])
def test_an_option_beside_a_run_folder_is_refused_by_the_name_that_was_typed(command, tmp_path, option):
    status, _, errors = command("forecast", tmp_path, *option)
    assert status == 2
    assert errors.endswith(f"Leave out {option[0]}.\n")


@pytest.mark.parametrize(
    ("name", "option"), [("serve", "--horizon"), ("export", "--models"), ("clusters", "--test-days")]
)
def test_a_shared_option_that_means_nothing_to_a_command_is_refused(command, name, option):
    status, _, errors = command(name, "yaz", option, 1)
    assert status == 2
    assert "No such option" in errors
