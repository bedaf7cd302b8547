"""Restore the repositories that the releases wrote."""

import pytest

from release.helpers import FORMAT_1, FORMAT_2, restore
from support.source import compiling_once

__all__ = ["compiling_once"]  # a fixture


@pytest.fixture
def released(blank):
    """Return the repository of format 1, on its newest branch and without its test records."""
    return restore(blank, FORMAT_1 / "repository.fast-export", "feature/naïve-names")


@pytest.fixture
def released_2(blank):
    """Return the repository of format 2, on its newest branch and without its test records."""
    return restore(blank, FORMAT_2 / "repository.fast-export", "feature/naïve-names")
