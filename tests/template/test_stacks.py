"""Every stack is detected, and what is rendered for it passes the linters of its kind."""

import re
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from support.config import parse_config
from support.project import Project
from support.source import ROOT, copier_copy
from warmstart.shell import init_script
from warmstart.tokens.count import count_tokens

STACKS = {
    "python-uv": ("pyproject.toml uv.lock Makefile", "uv run pytest"),
    "python-poetry": ("pyproject.toml poetry.lock", "poetry run pytest"),
    "python": ("requirements.txt package.json", ".venv/bin/python -m pytest"),
    "node": ("package.json package-lock.json", "npm test"),
    "node-pnpm": ("package.json pnpm-lock.yaml", "pnpm test"),
    "node-yarn": ("package.json yarn.lock", "yarn test"),
    "bun": ("package.json bun.lock", "bun test"),
    "deno": ("deno.json deno.lock", "deno test"),
    "rust": ("Cargo.toml", "cargo test"),
    "go": ("go.mod Makefile", "go test -v ./..."),
    "maven": ("pom.xml mvnw", "./mvnw -B test"),
    "gradle": ("build.gradle.kts", "gradle cleanTest test"),
    "php": ("composer.json package.json", "vendor/bin/phpunit"),
    "ruby": ("Gemfile .rspec yarn.lock", "bundle exec rspec"),
    "dotnet": ("App/App.csproj", "dotnet test"),
    "make": ("Makefile", "make test"),
    "other": ("notes.txt", ""),
}
yaml = YAML(typ="safe")


@pytest.fixture(scope="module")
def projects(template_folder, tmp_path_factory):
    """For each stack, a project that has its files. The folders' names look like globs."""
    folder = tmp_path_factory.mktemp("stacks")
    for stack, (signs, _) in STACKS.items():
        Project(folder / f"[{stack}]").write(dict.fromkeys(signs.split(), ""))
    return {stack: copier_copy(template_folder, folder / f"[{stack}]") for stack in STACKS}


@pytest.fixture(scope="module")
def empty_projects(template_folder, tmp_path_factory):
    """For each stack, a project on GitLab that chose it before writing any code."""
    folder = tmp_path_factory.mktemp("empty")
    return {
        stack: copier_copy(template_folder, folder / stack, stack=stack, ci="gitlab", agents=[])
        for stack in STACKS
    }


def workflows(*projects):
    return [path for each in projects for path in sorted(each.path.glob(".github/workflows/*"))]


def lint(*argv):
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_stacks_are_detected_with_their_test_commands(projects):
    answers = {s: yaml.load(p.read(".copier-answers.warmstart.yml")) for s, p in projects.items()}
    found = {stack: (each["stack"], each["test_command"]) for stack, each in answers.items()}
    assert found == {stack: (stack, command) for stack, (_, command) in STACKS.items()}


def test_a_stack_chosen_before_its_manifest_exists_has_no_tests_yet(empty_projects):
    for project in empty_projects.values():
        assert project.run("./init.sh", "setup") == (0, "", "")
        assert project.run("./init.sh", "test") == (5, "no tests yet\n", "")


@pytest.mark.parametrize(
    ("stack", "command"),
    [
        ("python-uv", "uv sync --all-extras --frozen"),
        ("python-uv", "export UV_FROZEN=1"),
        ("node", "npm ci"),
        ("node-pnpm", "pnpm install --frozen-lockfile"),
        ("node-yarn", "yarn install --frozen-lockfile"),
    ],
)
def test_a_lock_file_is_only_read(projects, stack, command):
    assert command in projects[stack].read("init.sh")


@pytest.mark.parametrize(
    ("command", "output"), [("printf [%s]", "[-k][a b]"), ("printf piped | cat", "piped")]
)
def test_arguments_reach_only_a_single_test_command(template_folder, tmp_path, command, output):
    project = copier_copy(template_folder, tmp_path / "new", test_command=command)
    assert project.run("./init.sh", "test", "-k", "a b") == (0, output, "")
    assert init_script.passes_on_test_arguments(project.read("init.sh")) == ("|" not in command)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "./..."),
        (["-run", "TestTax/big"], "./... -run TestTax/big"),
        (["./shop/cart", "-run", "Tax"], "./shop/cart -run Tax"),
        (["shop/cart"], "./shop/cart"),
        (["shop/cart/cart_test.go"], "./shop/cart"),
    ],
)
def test_a_go_package_or_file_narrows_the_run(projects, tmp_path, monkeypatch, arguments, expected):
    Project(tmp_path).write({"go": '#!/bin/sh\necho "$@"\n'})
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (projects["go"].path / "shop/cart").mkdir(parents=True, exist_ok=True)
    assert projects["go"].run("./init.sh", "test", *arguments).out == f"test -v {expected}\n"


def test_the_seeded_npm_command_is_still_understood(projects):
    script = projects["node"].read("init.sh")
    assert 'npm test -- "$@"' in script
    assert init_script.analyse_init_script(script).runs_package


def test_agents_md_is_short(projects):
    assert max(count_tokens(project.read("AGENTS.md")) for project in projects.values()) < 700


def test_the_config_comments_show_true_defaults(projects):
    text = projects["other"].read(".warmstart/config.yaml")
    lines = [line[2:] for line in text.splitlines() if line.startswith("# ")]
    settings = [line for line in lines if re.match(r" *[a-z_-]+:", line)]
    uncommented = parse_config(text + "\n".join(settings))
    assert uncommented.rules == {"stale-path": "warning"}
    assert uncommented._replace(rules={}) == parse_config(text)


def test_all_shell_passes_shellcheck(projects, empty_projects, tmp_path):
    scripts = [each.path / "init.sh" for each in (*projects.values(), *empty_projects.values())]
    steps = []
    for project in projects.values():
        jobs = [job for path in workflows(project) for job in yaml.load(path)["jobs"].values()]
        steps += [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    for project in empty_projects.values():
        _, jobs = yaml.load_all(project.read(".warmstart/gitlab-ci.yml"))
        steps += [line for job in jobs.values() for line in job.get("script", ())]
    (tmp_path / "steps.sh").write_text("\n".join(["#!/bin/sh", *steps, ""]))
    launcher = projects["other"].path / ".warmstart/run"
    scripts.append(projects["go"].path / ".warmstart/toolchain.sh")
    lint("shellcheck", *scripts, tmp_path / "steps.sh", launcher, ROOT / "scripts/seed")


def test_workflows_pass_zizmor(projects):
    paths = workflows(Project(ROOT), *projects.values())
    lint("zizmor", "--offline", "--persona=pedantic", "--strict-collection", *paths)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_workflows_pass_actionlint(projects):
    lint("actionlint", "-shellcheck=", *workflows(Project(ROOT), *projects.values()))


def test_the_gate_sees_all_history_and_every_event_that_can_change_its_verdict(projects):
    workflow = yaml.load(projects["node"].read(".github/workflows/warmstart-gate.yml"))
    assert {"edited", "labeled", "unlabeled"} <= {*workflow["on"]["pull_request"]["types"]}
    assert "merge_group" in workflow["on"]
    assert workflow["jobs"]["gate"]["steps"][0]["with"]["fetch-depth"] == 0
    assert [job["permissions"] for job in workflow["jobs"].values()] == [{"contents": "read"}]
    assert workflow["jobs"]["gate"]["if"] == "github.event.pull_request.state != 'closed'"


def test_editing_a_pull_request_neither_restarts_nor_cancels_bootstrap(projects):
    gate, bootstrap = map(yaml.load, workflows(projects["node"]))
    assert bootstrap["on"] == {"pull_request": None, "merge_group": None}
    assert "concurrency" not in {*gate, *gate["jobs"]["gate"]}
    assert bootstrap["jobs"]["bootstrap"]["permissions"] == {"contents": "read"}


@pytest.mark.parametrize(("bootstrap", "against_base"), [(0, 0), (0, 1), (0, 2), (1, 0)])
def test_the_bases_tests_only_warn(projects, empty_projects, tmp_path, bootstrap, against_base):
    checkout = Project(tmp_path)
    launcher = f'#!/bin/sh\necho "$*"\n[ "$1" = verify ] && exit {against_base}\nexit {bootstrap}'
    checkout.write({".warmstart/run": launcher})
    workflow = yaml.load(projects["other"].read(".github/workflows/warmstart.yml"))
    steps = [step["run"] for step in workflow["jobs"]["bootstrap"]["steps"] if "run" in step]
    ran = "bootstrap\n" if bootstrap else "bootstrap\nverify --against-base\n"
    assert checkout.run("sh", "-ec", "\n".join(steps)) == (bootstrap, ran, "")

    _, jobs = yaml.load_all(empty_projects["other"].read(".warmstart/gitlab-ci.yml"))
    job = jobs["warmstart-bootstrap"]
    warning = job["allow_failure"]["exit_codes"]
    code = warning if against_base else bootstrap
    assert checkout.run("sh", "-ec", "\n".join(job["script"])) == (code, ran, "")
    assert warning != bootstrap


@pytest.mark.parametrize(
    ("stack", "pins", "on_github", "gitlab_image"),
    [
        ("node-pnpm", {}, "lts/*", "node:lts"),
        ("node", {".nvmrc": "# old\r\nv20.11.1\r\n"}, "20.11.1", "node:20.11.1"),
        ("node", {".nvmrc": "lts/iron"}, "lts/iron", "node:iron"),
        ("node", {".nvmrc": "$(touch x)"}, "lts/*", "node:lts"),
        ("node-yarn", {".tool-versions": "ruby 3.1.0\nnodejs 22.1.0\n"}, "22.1.0", "node:22.1.0"),
        ("python", {".python-version": "3.10\n3.9\n"}, "3.10", "python:3.10"),
        ("python-uv", {"mise.toml": '[tools]\npython = "3.12"\n'}, "3.12", "python:3.12"),
        ("ruby", {".ruby-version": "ruby-3.3.1\n"}, "3.3.1", "ruby:3.3.1"),
        ("ruby", {"Gemfile": 'ruby "3.0.6"\ngem "rake", "13"\n'}, "3.0.6", "ruby:3.0.6"),
        ("ruby", {"Gemfile": "ruby '~> 3.2.0'\n"}, "3.2.0", "ruby:3.2.0"),
        ("go", {".mise.toml": '[tools]\ngo = "1.22"\n'}, "1.22", "golang:1.22"),
        ("node-pnpm", {"package.json": '{"engines": {"node": "20.x"}}'}, "20", "node:20"),
        ("node", {"package.json": '{"engines": {"node": ">=12"}}'}, "lts/*", "node:lts"),
        ("maven", {".java-version": "openjdk64-1.8.0\n"}, "8", "maven:3-eclipse-temurin-8"),
        ("gradle", {".sdkmanrc": "java=17.0.10-tem\n"}, "17", "gradle:jdk17"),
        ("go", {".tool-versions": "golang 1.23.4\n"}, "1.23.4", "golang:1.23.4"),
        ("dotnet", {"global.json": '{"sdk": {"version": "8.0.100"}}'}, "8.0.100", "sdk:8.0.100"),
    ],
)
def test_bootstrap_uses_the_projects_toolchain_pin(
    projects, empty_projects, tmp_path, stack, pins, on_github, gitlab_image
):
    checkout = Project(tmp_path)
    script = ".warmstart/toolchain.sh"
    checkout.write({script: projects[stack].read(script), **pins})

    workflow = yaml.load(projects[stack].read(".github/workflows/warmstart.yml"))
    _, read, set_up, *_ = workflow["jobs"]["bootstrap"]["steps"]
    checkout.run("sh", "-ec", f"GITHUB_OUTPUT=output; {read['run']}")
    assert checkout.read("output") == f"version={on_github}\n"
    assert f"${{{{ steps.{read['id']}.outputs.version }}}}" in set_up["with"].values()

    _, jobs = yaml.load_all(empty_projects[stack].read(".warmstart/gitlab-ci.yml"))
    (needed,) = (jobs[name] for name in jobs["warmstart-bootstrap"]["needs"])
    steps = [*needed["script"], f". ./{needed['artifacts']['reports']['dotenv']}"]
    steps.append(f"basename {jobs['warmstart-bootstrap']['image']}")
    assert checkout.run("sh", "-ec", "\n".join(steps)).out == f"{gitlab_image}\n"


def test_only_the_action_that_carries_its_list_of_versions_follows_a_tag(projects):
    texts = (path.read_text() for path in workflows(*projects.values()))
    actions = {action for text in texts for action in re.findall(r"uses: (\S+)", text)}
    assert {a for a in actions if not re.search("@[0-9a-f]{40}$", a)} == {"ruby/setup-ruby@v1"}


def test_each_ci_gets_only_its_own_files(projects, empty_projects):
    github, gitlab = projects["go"].path, empty_projects["go"].path
    assert not (github / ".gitlab-ci.yml").exists()
    assert not (gitlab / ".github").exists()
    (include,) = yaml.load(gitlab / ".gitlab-ci.yml")["include"]
    _, jobs = yaml.load_all(gitlab / include["local"])
    assert jobs[".warmstart"]["variables"]["GIT_DEPTH"] == "0"
    assert jobs["warmstart-bootstrap"]["image"] == "golang:$WARMSTART_TOOLCHAIN_VERSION"
