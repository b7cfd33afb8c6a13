import pytest

pytest.register_assert_rewrite("released")

from released import copy_workspace  # noqa: E402


@pytest.fixture
def released_workspace(tmp_path):
    """The path of a fresh copy of the workspace that 0.1.0 made."""
    return copy_workspace(tmp_path / "ws")


@pytest.fixture(scope="session")
def shared_released_workspace(tmp_path_factory):
    """One copy for all the tests that change nothing in it."""
    return copy_workspace(tmp_path_factory.mktemp("released") / "ws")
