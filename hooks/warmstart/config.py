"""Define the settings of `.warmstart/config.yaml`, with their defaults.

The annotations are the schema: `warmstart.config_file` checks a file against them.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

CONFIG_PATH = ".warmstart/config.yaml"
ANSWERS_PATH = ".copier-answers.warmstart.yml"
# A project may still keep its answers in the second. The commit hooks look there too, and cannot
# afford to import `migrate`.
ANSWERS_PATHS = (ANSWERS_PATH, ".warmstart/answers.yml")
# The comment that stays in the answers file after a plain `copier update`.
UNFINISHED_UPDATE = rb"(?m)^# This update is unfinished.* --rev (\S+)"
LAUNCHER_PATH = ".warmstart/run"
HOOK_CONFIG_PATH = ".pre-commit-config.yaml"

Agent = Literal["claude", "codex", "gemini", "cursor", "opencode", "kilo", "qwen", "pi", "copilot"]
Severity = Literal["error", "warning", "off"]
Field = Literal[
    "objective", "done", "pending", "decisions", "files", "verification", "next",
    "avoid", "read", "skills", "closes", "waiting", "plan", "exit_tests",
]  # fmt: skip
Rule = Literal[
    "missing-field", "placeholder", "conflict-marker", "secret", "hidden-text", "over-budget",
    "decision-incomplete", "decision-removed", "decision-broken", "decision-duplicate",
    "bootstrap-broken", "not-updated", "behind", "stale-path", "stale-command", "closes-nothing",
    "exit-dropped", "no-tests", "not-wired",
]  # fmt: skip

FIELDS: tuple[Field, ...] = get_args(Field)

_DOCUMENTATION = (
    "*.md", "*.mdx", "*.rst", "*.adoc", "/docs/", "/doc/",
    "README", "README.txt", "LICENSE", "LICENSE.txt", "LICENSE-*", "COPYING", "NOTICE", "AUTHORS",
    "CHANGELOG", "CHANGELOG.txt", "CHANGES", "CHANGES.txt", "NEWS",
)  # fmt: skip
_LOCK_FILES = (
    "*.lock", "*.lockb", "*.lockfile", "package-lock.json", "npm-shrinkwrap.json",
    "pnpm-lock.yaml", "packages.lock.json", "pylock.toml", "go.sum", "go.work.sum",
)  # fmt: skip
_HOUSEKEEPING = (
    ".*ignore", ".gitattributes", ".gitkeep", ".keep", ".mailmap", ".git-blame-ignore-revs",
    ".editorconfig", ".vscode/", ".idea/", "CODEOWNERS", ".prettierrc*", ".markdownlint*",
    "/.github/ISSUE_TEMPLATE/", "/.github/FUNDING.yml", "/.github/dependabot.yml",
)  # fmt: skip
_TEST_PATHS = (
    "{test,tests,spec,testdata,testFixtures}/", "__{tests,snapshots,mocks,fixtures}__/",
    "*{Test,Tests}/", "/t/", "conftest.py", "test_*.{py,rb,sh,c,cc,cpp}", "*_test.*", "*.bats",
    "*{.test,.spec,_spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts,rb}", "*Test.php", "*Tests.{cs,fs,vb}",
    "tests.{py,rs}", "/{test,tests}.{js,mjs,ts,sh}",
)  # fmt: skip
_DEPENDENCY_BOTS = (
    "*dependabot*[bot]", "dependabot", "dependabot@*",
    "*renovate*[bot]", "*renovate*bot", "*renovate", "renovate-*", "*-renovate-*",
    "renovate@*", "*@renovateapp.com",
    "pre-commit-ci[bot]", "depfu[bot]", "snyk-bot", "pyup-bot", "Scala Steward",
)  # fmt: skip


class Paths(NamedTuple):
    """Hold the paths of the logbook's files, relative to the top of the repository."""

    agents: str = "AGENTS.md"
    progress: str = "PROGRESS.md"
    decisions: str = "DECISIONS.md"  # a file, or a folder with one file for each decision
    handoffs: str = "docs/handoffs"
    init: str = "init.sh"
    memory: str = ""  # the knowledge graph of the MCP memory server, if the team keeps one
    notes: tuple[str, ...] = ()  # the team's own files, which are quoted and never interpreted

    @property
    def decision_stores(self) -> tuple[str, str, str]:
        """Return the files and folders in which a decision can be recorded."""
        return self.progress, self.decisions, self.handoffs


class Budgets(NamedTuple):
    """Hold the size limits, in `o200k_base` tokens."""

    handoff: int = 2000
    agents: int = 3000
    briefing: int = 1500
    card: int = 350


class Exempt(NamedTuple):
    """Hold the paths and authors whose changes need no handoff."""

    paths: tuple[str, ...] = _DOCUMENTATION + _LOCK_FILES + _HOUSEKEEPING
    extra_paths: tuple[str, ...] = ()  # adds to `paths`; `!pattern` removes an exemption
    authors: tuple[str, ...] = _DEPENDENCY_BOTS


class Gate(NamedTuple):
    """Hold whether the gate enforces or only reports, and whose work needs a handoff."""

    mode: Literal["enforce", "report"] = "enforce"
    handoff_from: Literal["all", "agents"] = "all"


class Commands(NamedTuple):
    """Hold shell commands that replace the steps of `init.sh`. An empty one does nothing."""

    setup: str | None = None
    start: str | None = None
    test: str | None = None


class Bootstrap(NamedTuple):
    """Hold the readiness probe for a server, and each step's timeout in seconds."""

    ready_url: str = ""
    ready_port: int = 0
    setup_timeout: int = 900
    start_timeout: int = 60
    test_timeout: int = 1800


class Context(NamedTuple):
    """Hold the context usage at which an agent is told to write its handoff."""

    window: int = 0  # for agents that do not report theirs; 0 goes by the model's name
    handoff_percent: int = 60
    windows: Mapping[Agent, int] = {}  # overrides all else


class Config(NamedTuple):
    """Hold every setting."""

    paths: Paths = Paths()
    base_branches: tuple[str, ...] = ("main", "master")
    required_fields: tuple[Field, ...] = (
        "objective", "done", "pending", "decisions", "files", "verification", "next",
    )  # fmt: skip
    field_names: Mapping[Field, tuple[str, ...]] = {}
    budgets: Budgets = Budgets()
    gate: Gate = Gate()
    max_drift: int = 5
    min_lines: int = 0
    exempt: Exempt = Exempt()
    rules: Mapping[Rule, Severity] = {}
    per_file: Mapping[str, Mapping[Rule, Severity]] = {}
    commands: Commands = Commands()
    junit_report: str = ""  # a glob for the JUnit XML that the test command writes
    test_paths: tuple[str, ...] = _TEST_PATHS  # what `verify --against-base` takes from the base
    trailers: bool = True
    bootstrap: Bootstrap = Bootstrap()
    context: Context = Context()


def build_config(settings: Mapping[str, Any]) -> Config:
    """Build a `Config` from settings that `warmstart.config_file` has validated."""
    values = _lists_to_tuples(settings)
    for name, default in Config._field_defaults.items():
        if name in values and hasattr(default, "_replace"):
            values[name] = default._replace(**values[name])
    return Config(**values)


def _lists_to_tuples(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _lists_to_tuples(inner) for key, inner in value.items()}
    return tuple(value) if isinstance(value, list) else value
