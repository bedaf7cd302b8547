"""Plan additions to the files that a project and the template share.

Such a file is seeded if it is missing. Otherwise what the project has in it stays.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML

from warmstart.checks.gitlab import JOBS_PATH, PIPELINE_PATH, check_gitlab_workflow
from warmstart.checks.select_rules import check_logbook
from warmstart.config import CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.config_file import read_settings
from warmstart.errors import WarmstartError
from warmstart.logbook.file_budget import ROUTINE_SECTION, token_budget
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS, merge_agent_settings
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.pre_commit import PreCommitConfig, hook_configs
from warmstart.scaffold.template import Rendering
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.lines import newline_of
from warmstart.tokens.count import count_tokens

ATTRIBUTES_PATH = ".gitattributes"
UNMERGED_COMMENT = rb"(?m)^# Copied, but not yet merged .*\n"  # left by a plain `copier copy`

_BUDGET_COMMENT = "Raised to fit the files that the project had when it adopted warmstart."


def merge_gitlab_ci(content: bytes) -> bytes:
    """Return the pipeline with warmstart's jobs included, in a stage that it has."""
    if JOBS_PATH.encode() in content:
        return content
    pipeline = YamlText(content, PIPELINE_PATH)
    include: dict[str, Any] = {"local": JOBS_PATH}
    stages = [stage for stage in pipeline.data.get("stages", ()) if stage not in (".pre", ".post")]
    if stages and "test" not in stages:
        include["inputs"] = {"stage": stages[0]}
    pipeline.make_list("include")
    pipeline.add("include", [include])
    return pipeline.content


def merge_hooks(plan: Plan, rendering: Rendering) -> None:
    """Add the pinned revision's hooks to each hook config, or seed a config if there is none."""
    seeded = rendering.files[HOOK_CONFIG_PATH]
    configs = hook_configs(plan)
    if not configs:
        plan.write(HOOK_CONFIG_PATH, seeded)
    for config in configs:
        config.merge(rendering.source, seeded_hook_ids(rendering))
        plan.write(config.path, config.content)


def seeded_hook_ids(rendering: Rendering) -> list[str]:
    """Return the hook ids that the rendered revision uses, which may be older than this code."""
    return [hook["id"] for hook in PreCommitConfig(rendering.files[HOOK_CONFIG_PATH]).our_hooks]


def merge_settings(plan: Plan, rendering: Rendering, agents_path: str) -> None:
    """Merge the agents' settings and the GitLab pipeline.

    A file that cannot be merged gets a note, and does not stop the others.
    """
    for path in (*AGENT_SETTINGS_PATHS, PIPELINE_PATH):
        try:
            if plan.resolve(path) != plan.resolve(agents_path):  # or it would import itself
                _merge_settings_file(plan, path, rendering.files.get(path, b""))
        except WarmstartError as error:
            if path in rendering.files:
                fix = error.fix.replace("run this again", "run .warmstart/run init --repair")
                plan.notes.append(f"Not wired: {error.cause}\n  fix: {fix}")


def add_routine(plan: Plan, path: str, seeded: bytes) -> None:
    """Append the marked section of the seeded `AGENTS.md` to the project's own."""
    if section := re.search(ROUTINE_SECTION, seeded.decode()):
        _append_once(plan, path, section[0])


def add_line_endings(plan: Plan, seeded: bytes) -> None:
    """Append to `.gitattributes` the rules that keep the launcher free of CRLF on Windows."""
    try:
        _append_once(plan, ATTRIBUTES_PATH, seeded.decode())
    except WarmstartError as error:
        plan.notes.append(f"Left {ATTRIBUTES_PATH} alone: {error.cause}")


def _append_once(plan: Plan, path: str, addition: str) -> None:
    """Append to a file, unless it already mentions the launcher."""
    text = plan.read_text(path)
    if LAUNCHER_PATH in text:
        return
    if text.strip():  # leave one blank line
        addition = ("\n" if text.endswith("\n") else "\n\n") + addition
    plan.write_text(path, text + addition.replace("\n", newline_of(text)))


def _merge_settings_file(plan: Plan, path: str, rendered: bytes) -> None:
    content = plan.read(path)
    if content is None:
        if rendered:
            plan.write(path, rendered)
    elif path != PIPELINE_PATH:
        plan.write_text(path, merge_agent_settings(path, plan.read_text(path), rendered.decode()))
    elif rendered:
        plan.write(path, merge_gitlab_ci(content))
        plan.notes += _pipeline_notes(plan, content)


def _pipeline_notes(plan: Plan, before: bytes) -> Iterator[str]:
    """Yield a note if the project's pipeline would not run the gate, or would run only that."""
    for finding in check_gitlab_workflow(plan):
        yield f"{finding.path}:{finding.line}: {finding.message}\n  fix: {finding.fix}"
    if JOBS_PATH.encode() not in before and b"merge_request" not in before.lower():
        yield (
            f"No job in {PIPELINE_PATH} has a rule for `merge_request_event`. Give your jobs one,"
            " or warmstart's jobs alone will decide whether a merge request passes."
        )


def config_entries(plan: Plan, key: str) -> dict[str, Any]:
    """Return the entries that the config has under a top-level key."""
    entries = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH).data.get(key)
    return entries if isinstance(entries, dict) else {}


def add_config_entries(plan: Plan, key: str, entries: dict[str, Any], comment: str = "") -> None:
    """Add those of `entries` that the config lacks under a top-level key."""
    known = config_entries(plan, key)
    if missing := {name: value for name, value in entries.items() if name not in known}:
        config = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH)
        config.add(key, missing, comment="" if known else comment)
        plan.write(CONFIG_PATH, config.content)


def add_settings(plan: Plan, text: str) -> list[str]:
    """Add the settings in `text` that the config lacks. Return the keys that it sets otherwise."""
    own_text = plan.read_text(CONFIG_PATH)
    if not (own := read_settings(own_text)):
        plan.write_text(CONFIG_PATH, "\n".join(filter(None, (own_text, text))))
        return []
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.preserve_quotes, yaml.width = True, 10_000
    document = yaml.load(own_text.replace("\r\n", "\n"))
    kept = list(_set_defaults(document, read_settings(text)))
    stream = io.StringIO(newline=newline_of(own_text))
    yaml.dump(document, stream)
    if read_settings(stream.getvalue()) != own:
        plan.write_text(CONFIG_PATH, stream.getvalue())
    return kept


def _set_defaults(settings: dict[str, Any], defaults: dict[str, Any]) -> Iterator[str]:
    """Fill in `defaults` at every depth, and yield the dotted keys that have another value."""
    for key, value in defaults.items():
        if settings.get(key) is None:
            settings[key] = value
        elif isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _set_defaults(settings[key], value))
        elif settings[key] != value:
            yield key


def mark_merged(plan: Plan) -> None:
    """Remove the config's comment which says that `init` has yet to run."""
    if content := plan.read(CONFIG_PATH):
        plan.write(CONFIG_PATH, re.sub(UNMERGED_COMMENT, b"", content))


def fit_budgets(plan: Plan) -> None:
    """Raise each default budget that a file of the project exceeds, and leave room to grow."""
    logbook = open_logbook(plan.repo, plan)
    paths, budgets = logbook.config.paths, dict[str, int]()
    for path in (paths.agents, *logbook.nested_agents_paths, paths.progress):
        if not logbook.is_notes(path) and (budget := token_budget(logbook, path)):
            tokens = count_tokens(re.sub(ROUTINE_SECTION, "", logbook.text(path) or ""))
            if tokens > budget:
                kind = str(logbook.kind(path))
                budgets[kind] = max(budgets.get(kind, 0), (tokens // 1000 + 2) * 1000)
    for kind in budgets.keys() - config_entries(plan, "budgets").keys():
        plan.notes.append(f"Set `budgets.{kind}` to {budgets[kind]:,} tokens, to fit your files.")
    add_config_entries(plan, "budgets", budgets, _BUDGET_COMMENT)


def note_existing_errors(plan: Plan) -> None:
    """Name each error in the project's own logbook files, such as a credential, with its fix."""
    logbook = open_logbook(plan.repo, plan)
    plan.notes += [
        f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}\n  fix: {finding.fix}"
        for finding in check_logbook(WorkState(logbook)).findings
        if finding.severity == "error" and logbook.kind(finding.path)
    ]
