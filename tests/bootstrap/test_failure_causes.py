import pytest

from warmstart.bootstrap.steps import causes
from warmstart.git.repo import Repo

STRAYS = ("bin/index.js", "src/snake.rs", "lib/util.js", "pkg/__init__.py", "build/out.o")


@pytest.mark.parametrize(
    ("output", "first"),
    [
        ("Error: Cannot find module '{checkout}/bin'", ("uncommitted", "bin/index.js")),
        ("Error: Cannot find module './util'", ("uncommitted", "lib/util.js")),
        ("error[E0583]: file not found for module `snake`", ("uncommitted", "src/snake.rs")),
        ("ModuleNotFoundError: No module named 'pkg'", ("uncommitted", "pkg/__init__.py")),
        ("ld: cannot find build/out.o", ("ignored", "build")),
        ("Error: Cannot find package '@scope/tool'", ("not installed", "@scope/tool")),
        ("bash: line 1: mocha: command not found", ("not installed", "mocha")),
        ("the build failed in /usr/bin/ld, see the index", None),
        ("src/main.rs:3: assertion failed", None),
    ],
)
def test_what_the_output_names(project, tmp_path, output, first):
    project.write({".git/info/exclude": "build/\n", **dict.fromkeys(STRAYS, "")})
    checkout = tmp_path / "fresh"
    (checkout / "src").mkdir(parents=True)
    found = causes(Repo.find(project.path), checkout, output.format(checkout=checkout))
    assert next((cause[:2] for cause in found), None) == first
