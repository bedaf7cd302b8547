"""Restore the repository that the first release wrote."""

from pathlib import Path

import pytest

EXPORT = Path(__file__).parent / "format-1/repository.fast-export"


@pytest.fixture
def released(blank):
    """Return that repository, on its newest branch and without its test records."""
    blank.git("fast-import", "--quiet", input=EXPORT.read_text(encoding="utf-8"))
    blank.git("checkout", "-qf", "feature/naïve-names")
    return blank
