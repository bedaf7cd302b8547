"""The settings of `.warmstart/config.yaml`, with their defaults.

The annotations are the schema: `warmstart.config_file` checks a file against them.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

CONFIG_PATH = ".warmstart/config.yaml"
ANSWERS_PATH = ".warmstart/answers.yml"
LAUNCHER_PATH = ".warmstart/run"
HOOK_CONFIG_PATH = ".pre-commit-config.yaml"

Severity = Literal["error", "warning", "off"]
Field = Literal[
    "objective", "done", "pending", "decisions", "files", "verification", "next",
    "avoid", "read", "skills", "closes",
]  # fmt: skip
Rule = Literal[
    "missing-field", "placeholder", "conflict-marker", "secret", "hidden-text", "over-budget",
    "decision-incomplete", "decision-removed", "bootstrap-broken", "not-updated",
    "behind", "stale-path", "stale-command", "no-tests", "not-wired",
]  # fmt: skip

FIELDS: tuple[Field, ...] = get_args(Field)
RULES: tuple[Rule, ...] = get_args(Rule)

DOCUMENTATION = (
    "*.md", "*.mdx", "*.rst", "*.adoc", "/docs/", "/doc/",
    "README", "README.txt", "LICENSE", "LICENSE.txt", "COPYING", "NOTICE", "AUTHORS", "CHANGELOG",
)  # fmt: skip
LOCK_FILES = (
    "*.lock", "*.lockb", "*.lockfile", "package-lock.json", "npm-shrinkwrap.json",
    "pnpm-lock.yaml", "packages.lock.json", "pylock.toml", "go.sum", "go.work.sum",
)  # fmt: skip
DEPENDENCY_BOTS = (
    "dependabot[bot]", "dependabot-preview[bot]", "renovate[bot]", "Renovate Bot",
    "pre-commit-ci[bot]", "depfu[bot]", "snyk-bot", "pyup-bot", "Scala Steward",
)  # fmt: skip


class Paths(NamedTuple):
    """Where the logbook is kept, relative to the top of the repository."""

    agents: str = "AGENTS.md"
    progress: str = "PROGRESS.md"
    decisions: str = "DECISIONS.md"  # a file, or a folder with one file for each decision
    handoffs: str = "docs/handoffs"
    init: str = "init.sh"
    memory: str = ""  # the knowledge graph of the MCP memory server, if the team keeps one


class Budgets(NamedTuple):
    """Limits in `o200k_base` tokens."""

    handoff: int = 2000
    agents: int = 3000
    briefing: int = 1500
    card: int = 350


class Exempt(NamedTuple):
    """Changes that need no handoff."""

    paths: tuple[str, ...] = DOCUMENTATION + LOCK_FILES
    extra_paths: tuple[str, ...] = ()  # adds to `paths`; `!pattern` takes back
    authors: tuple[str, ...] = DEPENDENCY_BOTS


class Commands(NamedTuple):
    """Shell commands that replace the verbs of `init.sh`. An empty one has nothing to do."""

    setup: str | None = None
    start: str | None = None
    test: str | None = None


class Bootstrap(NamedTuple):
    """How to tell that a server has started, and how many seconds each step may take."""

    ready_url: str = ""
    ready_port: int = 0
    setup_timeout: int = 900
    start_timeout: int = 60
    test_timeout: int = 1800


class Context(NamedTuple):
    """When an agent is told to write its handoff."""

    window: int = 200_000  # assumed where the transcript does not record it
    handoff_percent: int = 60


class Config(NamedTuple):
    """Every setting."""

    paths: Paths = Paths()
    base_branches: tuple[str, ...] = ("main", "master")
    required_fields: tuple[Field, ...] = FIELDS[:7]
    field_names: Mapping[Field, tuple[str, ...]] = {}
    budgets: Budgets = Budgets()
    max_drift: int = 5
    min_lines: int = 0
    exempt: Exempt = Exempt()
    rules: Mapping[Rule, Severity] = {}
    per_file: Mapping[str, Mapping[Rule, Severity]] = {}
    commands: Commands = Commands()
    bootstrap: Bootstrap = Bootstrap()
    context: Context = Context()


def build_config(settings: Mapping[str, Any]) -> Config:
    """A `Config` from settings that `warmstart.config_file` has checked."""
    values = _with_tuples(settings)
    for name, default in Config._field_defaults.items():
        if name in values and hasattr(default, "_replace"):
            values[name] = default._replace(**values[name])
    return Config(**values)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_tuples(inner) for key, inner in value.items()}
    return tuple(value) if isinstance(value, list) else value
