import pytest

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo


@pytest.mark.parametrize("options", [(), ("-c", "log.showRoot=false"), ("--no-literal-pathspecs",)])
def test_a_failure_names_the_command_and_not_an_option(project, options):
    with pytest.raises(WarmstartError, match=r"`git log` failed: .*no-such-branch"):
        Repo.find(project.path).git(*options, "log", "no-such-branch", "--")
