import pytest

from support.project import Project
from support.source import TEMPLATE, compiling_once, copier_copy, copy_parts

__all__ = ["compiling_once"]  # a fixture


@pytest.fixture(scope="session")
def template_folder(tmp_path_factory):
    """The template outside git, which renders in half the time but records no revision."""
    return copy_parts(tmp_path_factory.mktemp("template"), TEMPLATE)


@pytest.fixture
def seed(template_folder, tmp_path):
    def seed(files=None, **answers):
        Project(tmp_path / "app").write(files or {})
        return copier_copy(template_folder, tmp_path / "app", **answers)

    return seed
