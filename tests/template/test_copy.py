"""Plain `copier copy`, and the `init.sh` that it writes."""

import contextlib

import pytest
from ruamel.yaml import YAML

from support.config import parse_config
from support.project import Project
from support.source import contents, copier_copy, release

AWKWARD = """X='a "b"' && printf '%s|' "$X" '$HOME' "it's" '{{ x }}' 'é\\n' # a comment"""
PRINTED = """a "b"|$HOME|it's|{{ x }}|é\\n|"""
RECORDER = """\
#!/bin/sh
case $* in
  verify*) sh verify.sh ;;
  *=only) cat summary ;;
  *) echo "ran $1" ;;
esac
"""


def test_commands_arrive_intact_and_run_at_the_top_from_any_folder(seed):
    here_document = "# first\ncat <<EOF\n  two\nlines\nEOF\n: \\\\"
    start = "ls $NOT_SET init.sh"
    app = seed(test_command=AWKWARD, setup_command=here_document, start_command=start)
    assert app.run("../../init.sh", "test", cwd="docs/handoffs").out == PRINTED
    assert app.run("sh", "../init.sh", "start", cwd="docs").out == "init.sh\n"
    assert app.run("./init.sh", "setup").out == "  two\nlines\n"
    assert app.run("./init.sh", "tests").code == 2


def test_commands_arrive_intact_in_the_config_beside_a_foreign_init_sh(seed):
    app = seed({"init.sh": "npm run dev\n"}, test_command=AWKWARD, default_branch="1.10")
    config = parse_config(app.read(".warmstart/config.yaml"))
    assert (config.commands, config.base_branches) == (("", "", AWKWARD), ("1.10",))
    assert "init.sh" not in app.read("AGENTS.md") + app.read("PROGRESS.md")


def test_a_session_ends_with_the_briefing_though_tests_or_setup_fail(seed):
    app = seed(setup_command="test ! -e broken\necho set up", test_command="make check")
    progress = (
        "Setting up...\n  test ! -e broken\necho set up\nRunning the tests...\n  make check\n"
    )
    reports = {
        "echo log; echo pass": "pass\n",
        "echo no tests yet; exit 1": "",
        "echo 100%; echo fail; exit 1": "100%\nfail\n",
    }
    for verify, shown in reports.items():
        app.write({".warmstart/run": RECORDER, "verify.sh": verify, "summary": ""})
        assert app.run("./init.sh") == (0, f"ran init\n\nset up\n{shown}\nran resume\n", progress)
    app.write({"summary": "Have\n\nNext\n"})
    assert app.run("./init.sh").out.endswith("fail\n\nHave\n\nNext\n")
    app.write({"broken": ""})
    assert app.run("./init.sh").out == "ran init\n\n"  # no briefing until it is adopted
    app.write({"summary": ""})
    result = app.run("./init.sh")
    assert (result.code, result.out) == (1, "ran init\n\nran resume\n")
    assert "setup failed" in result.err


@pytest.mark.parametrize(
    "answer",
    [
        {"default_branch": "a b"},
        {"project_name": "a\nb"},
        {"setup_command": "# later\n  # or never"},
        {"start_command": "make &&"},
        {"test_command": "pytest \\"},
    ],
)
def test_impossible_answers_are_refused(seed, answer):
    with pytest.raises(ValueError, match="Validation error"):
        seed(**answer)


def test_a_copy_changes_no_existing_file(seed):
    app = seed(agents=["claude", "codex", "gemini", "cursor", "opencode"], mcp=True)
    app.write({path: "theirs\n" for path, (data, _) in contents(app).items() if data is not None})
    before = contents(app)
    assert contents(seed(agents=["claude", "codex", "gemini"], mcp=True)) == before


def test_a_file_in_the_place_of_a_folder_does_not_stop_a_copy(seed):
    app = seed({".codex": "", "docs": "theirs\n"})
    assert app.read("docs") == "theirs\n"
    assert {"init.sh", "PROGRESS.md", ".warmstart/run"} <= contents(app).keys()


def test_even_overwrite_spares_the_projects_own_files(seed):
    own = dict.fromkeys(("AGENTS.md", "init.sh", ".pre-commit-config.yaml"), "theirs\n")
    app = seed(own, overwrite=True)
    assert {path: app.read(path) for path in own} == own


@pytest.mark.parametrize(
    ("files", "command"), [({}, "./init.sh"), ({"init.sh": ""}, ".warmstart/run init")]
)
def test_a_copy_ends_by_naming_the_next_command(seed, capsys, files, command):
    app = seed(files, quiet=False)
    assert capsys.readouterr().err.strip().endswith(f"cd {app.path} && {command}")


def test_a_relative_source_is_pinned_by_its_absolute_path(tmp_path):
    source = release(tmp_path / "it's here")
    with contextlib.chdir(tmp_path):
        copier_copy("it's here", "app")
    app, yaml = Project(tmp_path / "app"), YAML(typ="safe")
    (block,) = yaml.load(app.read(".pre-commit-config.yaml"))["repos"]
    assert (block["repo"], block["rev"]) == (str(source.path), "v0.1.0")
    assert yaml.load(app.read(".copier-answers.warmstart.yml"))["_src_path"] == f"git+{source.path}"


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("gh:team/warmstart", "https://github.com/team/warmstart"),
        ("git+https://user:word@example.com/warmstart.git", "https://example.com/warmstart.git"),
        ("git@example.com:team/warmstart.git", "git@example.com:team/warmstart.git"),
    ],
)
def test_the_pin_is_a_git_url_without_a_password(seed, typed, url):
    app = seed(_src_path=typed)
    assert f'repo: "{url}"' in app.read(".pre-commit-config.yaml")
    assert "word@" not in app.read(".copier-answers.warmstart.yml")
