import pytest

from support.source import compiling_once, release

__all__ = ["compiling_once"]  # a fixture


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The template's repository. Tests that add to it make their own."""
    return release(tmp_path_factory.mktemp("source"))


@pytest.fixture
def init(source):
    def init(project, *args, **options):
        result = project.warmstart("init", "--defaults", "--source", source.path, *args, **options)
        assert result.code == 0, result.text
        return result.out

    return init
