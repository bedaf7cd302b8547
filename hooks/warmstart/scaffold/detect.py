"""Detect what a project already has: a logbook, a stack's commands and a default branch."""

import contextlib
import json
import posixpath
import re
import time
import tomllib
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from warmstart.config import Paths
from warmstart.errors import WarmstartError
from warmstart.git.refs import branch_name, current_branch, list_branches
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot
from warmstart.scaffold.jsonc_edit import parse_jsonc
from warmstart.shell import makefile
from warmstart.text.lines import decode_file

# Folders in which a file of the right name is a logbook, and not, say, a page on progress bars.
_AGENT_FOLDER = r"[._][^/]+/|memory-bank/|(docs?/|\.[^/]+/)?hand-?offs?/"
_LOGBOOK_FOLDER = (
    rf"({_AGENT_FOLDER}|(docs?|notes|planning)/((ai|agents?|dev|development|architecture)/)?)?"
)
_PROGRESS_FILE = (
    rf"{_LOGBOOK_FOLDER}((claude|codex|agent|ai|session|project)[-_])?(progress|hand-?off|handover)\.(md|txt)"
    r"|(docs?/|\.[^/]+/)?hand-?offs?/(latest|current)\.md"
)
# Files with these names are often something else, so their folder counts too.
_STATE_FILE = (
    rf"{_LOGBOOK_FOLDER}((claude|codex|agent|ai|session|project|current|dev)[-_])?"
    r"(status|state|next([-_](tasks?|steps|session))?|task|work[-_]?log|active[-_]?context"
    r"|(session|progress)([-_](log|notes))?)\.(md|txt)"
)
# These list work to come. They are notes, and never the progress file.
_BACKLOG_FILE = (
    rf"{_LOGBOOK_FOLDER}((project|current|dev)[-_])?(to[-_]?dos?|tasks|roadmap|backlog|plan)"
    r"\.(md|txt)"
)
_DECISION_LOG = (
    rf"{_LOGBOOK_FOLDER}((architecture|design)[-_])?(decisions|decisions?[-_]?log|adrs?)\.md"
)
_DECISION_RECORD = (
    r"((docs?|architecture|[._][^/]+)/([^/]+/)?)?"
    r"(adrs?|(architecture[-_])?decisions|decision[-_]records)/[^/]*\d[^/]*\.md"
)
# Globs for the files that make `docs/` the source of a site. `copier.yml` reads them too.
_SITE_FILES = Path(__file__).with_name("site_files.txt")
_SAME_TIME = 24 * 60 * 60  # seconds within which two files count as equally fresh

# Servers that need no build first, with their usual ports, and the files that may set another.
_DEV_SERVERS = {"vite": 5173, "vite dev": 5173, "next dev": 3000, "ng serve": 4200}
_PORT_SETTING_FILES = r"\.env.*|vite\.config\.\w+|angular\.json"
_START_SCRIPT = (
    r"(?:(?:cross-env )?PORT=(?P<variable>\d+) )?"
    r"(?:(?:node|nodemon|tsx|ts-node) (?P<entry>[\w./-]+)"
    r"|(?P<server>[a-z ]+?)(?: (?:--port[ =]|-p )(?P<option>\d+))?)"
)
_PORT_IN_CODE = (
    r"""(?:\.listen\(\s*|\bPORT\)?\s*(?:\|\||\?\?)\s*|(?i:\bport)\s*[=:]\s*)["']?(\d+)"""
)

_MANIFEST = (
    r"(?:[^/.][^/]*/){1,2}"
    r"(?:pyproject\.toml|setup\.py|requirements\.txt|package\.json|deno\.jsonc?|Cargo\.toml|go\.mod"
    r"|pom\.xml|build\.gradle(?:\.kts)?|composer\.json|Gemfile|[^/]+\.(?:sln|csproj))"
)
_NOT_A_SUBPROJECT = r"(?:^|/)(?:examples?|samples?|docs?|vendor|third.party|fixtures|node_modules)/"
_TEST_PATH = r"(?i)(?:^|[/._-])(?:tests?|specs?)[/._-]"
_MAX_SUBPROJECTS = 8
# Each manifest that can name a project, and the pattern of that name.
_PROJECT_NAMES = {
    r"pyproject\.toml|Cargo\.toml": (
        r"""(?m)^\[(?:project|package|tool\.poetry)\].*\n(?:(?!\[).*\n)*?name *= *["'](.+?)["']"""
    ),
    r"go\.mod": r"(?m)^module +(?:\S*?/)??([^/\s]+)(?:/v\d+)?\s",
    r"settings\.gradle(\.kts)?": r"""rootProject\.name *= *["'](.+?)["']""",
    r"pom\.xml": r"(?s)\A(?:.*?</parent>)?.*?<artifactId>([\w.-]+)<",
    r".+\.gemspec": r"""\.name *= *["'](.+?)["']""",
}

_NODE_START_COMMANDS = {
    "node": "npm start",
    "node-pnpm": "pnpm start",
    "node-yarn": "yarn start",
    "bun": "bun run start",
}
# Projects in other languages keep these stacks' files too, for a linter or a documentation site.
_TOOL_STACKS = {".py": ("python", "python-uv", "python-poetry"), ".rb": ("ruby",)}
_TEST_TARGETS = ("test", "check", "tests")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_OWN_BRANCHES = ("refs/heads/", "refs/remotes/origin/")
_COMMON_BASE_BRANCHES = ("main", "master", "trunk", "develop")
_RELEASE_WORD = r"(?:releases?|rel|stable|support|maint|maintenance|lts|production)"
_VERSION = r"\d+(?:[._-]\d+)*"
_MANIFEST_ERRORS = (ValueError, AttributeError, TypeError, WarmstartError)


def find_logbook_paths(files: Snapshot, ignoring: Collection[str]) -> dict[str, str]:
    """Return the paths of a project's logbook files. Handoffs are kept out of a docs site."""
    paths = _listed_paths(files, ignoring)
    records = _matching_files(files, paths, _DECISION_RECORD)
    logs = _matching_files(files, paths, _DECISION_LOG)
    candidates = {
        "agents": _matching_files(files, paths, r"agents\.md"),
        "decisions": [*logs, *map(posixpath.dirname, records)],
    }
    chosen = {role: _preferred_path(role, found) for role, found in candidates.items() if found}
    if _has_site(files) and not files.list_files(files.spelling(Paths().handoffs)):
        chosen["handoffs"] = ".handoffs"
    found = filter(_may_be_progress, _state_files(files, paths, f"{_PROGRESS_FILE}|{_STATE_FILE}"))
    if progress := [path for path in found if not decoding_error(files, path)]:
        chosen["progress"] = _most_current(files.repo, progress)
    return chosen


def find_note_files(files: Snapshot, ignoring: Collection[str]) -> list[str]:
    """Return the files whose names say that they hold the state of the work, or decisions."""
    pattern = "|".join((_PROGRESS_FILE, _STATE_FILE, _BACKLOG_FILE, _DECISION_LOG))
    return _state_files(files, _listed_paths(files, ignoring), pattern)


def find_subprojects(files: Snapshot) -> list[str]:
    """Return the outermost folders below the top that have both a manifest and tests."""
    paths = _source_paths(files)
    tests = [path for path in paths if re.search(_TEST_PATH, path)]
    found: list[str] = []
    for manifest in (path for path in paths if re.fullmatch(_MANIFEST, path)):
        folder = posixpath.dirname(manifest) + "/"
        has_tests = any(path.startswith(folder) for path in tests)
        if manifest.endswith(("package.json", "Cargo.toml")):  # these need no file of tests
            commands = stack_variables(files, folder)["manifest_commands"]
            has_tests = any(commands[stack].get("test") != "" for stack in _NODE_START_COMMANDS)
        if has_tests and not folder.startswith(tuple(found)):
            found.append(folder)
    return sorted(found[:_MAX_SUBPROJECTS])


def has_tests_outside(files: Snapshot, folders: list[str]) -> bool:
    """Return whether the project has a test file outside these folders."""
    paths = (path for path in _source_paths(files) if not path.startswith(tuple(folders)))
    return any(re.search(_TEST_PATH, path) for path in paths)


def _listed_paths(files: Snapshot, ignoring: Collection[str]) -> list[str]:
    return sorted({*files.repo.files()} - {*ignoring}, key=lambda path: (path.count("/"), path))


def _source_paths(files: Snapshot, folder: str = "") -> list[str]:
    """Return the files under `folder`, without examples, documentation and vendored code."""
    paths = (path for path in _listed_paths(files, ()) if path.startswith(folder))
    return [path for path in paths if not re.search(_NOT_A_SUBPROJECT, path)]


def _preferred_path(role: str, candidates: list[str]) -> str:
    """Return the file with the default name, or else the first candidate.

    On macOS, a seeded file would collide with that name in any letter case.
    """
    return next((path for path in candidates if path.lower() == f"{role}.md"), candidates[0])


def _matching_files(files: Snapshot, paths: list[str], pattern: str) -> list[str]:
    regex = re.compile(pattern, re.IGNORECASE)
    return [path for path in paths if regex.fullmatch(path) and (files.repo.top / path).is_file()]


def _has_site(files: Snapshot) -> bool:
    globs = map(files.spelling, _SITE_FILES.read_text().split())
    return any(any(files.repo.top.glob(glob)) for glob in globs)


def _state_files(files: Snapshot, paths: list[str], pattern: str) -> list[str]:
    """Return the files that match, without the pages of a site, such as `docs/status.md`."""
    found = _matching_files(files, paths, pattern)
    pages = {path for path in found if path.startswith("docs/") and path.islower()}
    return [path for path in found if path not in pages] if pages and _has_site(files) else found


def decoding_error(files: Snapshot, path: str) -> WarmstartError | None:
    """Return why a file cannot be read as text, if it cannot."""
    try:
        decode_file(files.read(path) or b"", path)
    except WarmstartError as error:
        return error
    return None


def _may_be_progress(path: str) -> bool:
    """Return whether a file's name, capitals or folder show that it is no documentation page."""
    pattern = rf"{_PROGRESS_FILE}|({_AGENT_FOLDER})?[^/]+"
    return bool(re.fullmatch(pattern, path, re.IGNORECASE)) or not path.islower()


def _most_current(repo: Repo, paths: list[str]) -> str:
    """Return the file changed last. Within a day, the clearer name wins, then the more commits."""
    logs = {path: repo.try_git("log", "-20", "--format=%at", "--", path) or "" for path in paths}
    times = {path: [*map(int, log.split())] or [int(time.time())] for path, log in logs.items()}
    newest = max(each[0] for each in times.values())
    return min(
        paths,
        key=lambda path: (
            (newest - times[path][0]) // _SAME_TIME,
            path.lower() != "progress.md",
            not re.fullmatch(_PROGRESS_FILE, path, re.IGNORECASE),
            -len(times[path]),
        ),
    )


def node_server_port(files: Snapshot, script: str) -> int | None:
    """Return the port on which a Node `start` script serves, or None unless that is certain.

    `bootstrap` needs the port to tell a server from a command that hangs, so it is never guessed.
    """
    match = re.fullmatch(_START_SCRIPT, script.strip())
    if match is None or _has_port_setting(files):
        return None
    if match["entry"]:
        return _port_in_code(files, match["entry"], match["variable"])
    if match["server"] in _DEV_SERVERS and not match["variable"]:
        return int(match["option"] or _DEV_SERVERS[match["server"]])
    return None


def _has_port_setting(files: Snapshot) -> bool:
    names = (name for name in files.list_files("") if re.fullmatch(_PORT_SETTING_FILES, name))
    return any(re.search(rb"(?i)\bport\b", files.read(name) or b"") for name in names)


def _port_in_code(files: Snapshot, entry: str, env_port: str | None) -> int | None:
    """Return the port on which the entry file listens, if it names exactly one."""
    path = entry.removeprefix("./")
    code = (files.read(path) or files.read(f"{path}.js") or b"").decode(errors="replace")
    if ".listen(" not in code:
        return None
    ports = {env_port} if env_port and "env.PORT" in code else {*re.findall(_PORT_IN_CODE, code)}
    return int(ports.pop()) if len(ports) == 1 else None


def stack_variables(files: Snapshot, folder: str = "") -> dict[str, Any]:
    """Return the template's variables that come from manifests, since it sees only file names.

    `manifest_commands` has, by stack, the commands that replace the template's own. `folder` names
    a subproject, and ends with a slash.
    """
    variables: dict[str, Any] = {"manifest_commands": defaultdict(dict)}
    for detect in (_detect_node, _detect_deno, _detect_rust, _detect_make, _detect_python):
        with contextlib.suppress(*_MANIFEST_ERRORS):
            detect(files, folder, variables)
    return variables


def stacks_without_code(files: Snapshot, folder: str = "") -> list[str]:
    """Return the Python and Ruby stacks for which `folder` has no source file."""
    suffixes = {posixpath.splitext(path)[1] for path in _source_paths(files, folder)}
    return [name for suffix in _TOOL_STACKS.keys() - suffixes for name in _TOOL_STACKS[suffix]]


def project_name(files: Snapshot) -> str | None:
    """Return the name that a manifest at the top gives the project, if any does."""
    for manifest, pattern in _PROJECT_NAMES.items():
        for path in _matching_files(files, files.list_files(""), manifest):
            if found := re.search(pattern, _read_text(files, path)):
                return found[1]
    for path in ("composer.json", "deno.json", "deno.jsonc", "package.json"):
        with contextlib.suppress(*_MANIFEST_ERRORS):
            name = parse_jsonc(_read_text(files, path)).get("name", "")
            if re.fullmatch(r"[\w@/. -]*\w", name) and name not in ("root", "monorepo"):
                return re.sub(r"^@(.+)/(root|monorepo)$", r"\1", name)
    return None


def remote_name(repo: Repo) -> str:
    """Return the name of the repository at `origin`, or "" if there is none."""
    url = repo.try_git("remote", "get-url", "origin") or ""
    return re.split(r"[/\\:]", re.sub(r"[/\\]*(\.git)?[/\\]*$", "", url))[-1].strip(".")


def script_answers(files: Snapshot, script: str) -> dict[str, str]:
    """Return an answer for each command that a project's own `init.sh` already takes."""
    text = _read_text(files, script) if files.is_executable(script) else ""
    verbs = re.findall(r"""^\s*["']?(setup|start|test)["']?\s*[|)]""", text, re.MULTILINE)
    return {f"{verb}_command": f"./{script} {verb}" for verb in verbs}


def default_branch(repo: Repo) -> str:
    """Return the branch that others merge into, or "" if the repository does not show it."""
    remote_default = branch_name(repo.try_git("symbolic-ref", "refs/remotes/origin/HEAD") or "")
    # In a clone of a checkout, origin/HEAD names whichever branch was checked out there.
    if remote_default and (
        remote_default in _COMMON_BASE_BRANCHES
        or ":" in (repo.try_git("remote", "get-url", "origin") or "")
    ):
        return remote_default
    existing = (name for name in _COMMON_BASE_BRANCHES if has_branch(repo, name))
    return next(existing, remote_default or current_branch(repo))


def release_branches(repo: Repo, default: str) -> list[str]:
    """Return the names and patterns of the existing branches from which releases are made."""
    own = (ref for ref in list_branches(repo) if ref.full_name.startswith(_OWN_BRANCHES))
    names = {ref.name for ref in own} - {default}
    # Where work merges into `develop`, the main branch holds the releases. Work lands on both.
    mains = names & ({"main", "master"} if default == "develop" else {"develop"})
    return sorted({*mains, *filter(None, map(_release_pattern, names))})


def _release_pattern(name: str) -> str:
    """Return a pattern for a release branch and those to come, or "" for any other branch.

    The pattern asks for a version, since `release/fix-the-script` is ordinary work.
    """
    if prefix := re.fullmatch(rf"({_RELEASE_WORD}[/_-]v?){_VERSION}(?:\.x|[.-]?rc\d*)?", name):
        return f"{prefix[1]}[0-9]*"
    if re.fullmatch(rf"v?{_VERSION}(?:\.x|(?:\.x)?[/_-]{_RELEASE_WORD})", name):
        return re.sub(r"\d+", "[0-9]*", name)
    return name if re.fullmatch(r"release|stable|production|v\d+|v?\d+(\.\d+)+", name) else ""


def has_branch(repo: Repo, name: str) -> bool:
    """Return whether a branch of this name exists, locally or at the origin."""
    return any(repo.resolve(prefix + name) for prefix in _OWN_BRANCHES)


def _detect_node(files: Snapshot, folder: str, variables: dict[str, Any]) -> None:
    """Record the commands that test a package and start its server, and the server's port."""
    manifest = json.loads(_read_text(files, f"{folder}package.json"))
    is_workspace = "workspaces" in manifest or files.exists(f"{folder}pnpm-workspace.yaml")
    for stack, command in _node_test_commands(files, folder, is_workspace).items():
        variables["manifest_commands"][stack]["test"] = command
    if port := node_server_port(files, manifest.get("scripts", {}).get("start", "")):
        variables["start_port"] = port
        for stack, command in _NODE_START_COMMANDS.items():
            variables["manifest_commands"][stack]["start"] = command


def _node_test_commands(files: Snapshot, folder: str, is_workspace: bool) -> dict[str, str]:
    """Return each stack's test command where it is not the usual one, or "" if it has no tests."""
    if _has_test_script(files, f"{folder}package.json"):
        commands = {"bun": "bun run test", "deno": "deno task test"}
        if option := _option_for_names(files, folder):
            prefixes = {"node": "npm test --", "node-pnpm": "pnpm test", "node-yarn": "yarn test"}
            commands |= {stack: f"{prefix} {option}" for stack, prefix in prefixes.items()}
        return commands
    paths = _source_paths(files, folder)
    members = (path for path in paths if path.endswith("/package.json"))
    if is_workspace and any(_has_test_script(files, path) for path in members):
        npm = "npm test --workspaces --if-present"
        is_modern_yarn = files.exists(f"{folder}.yarnrc.yml")
        return {
            "node": npm,
            "node-pnpm": "pnpm --recursive test",
            "node-yarn": "yarn workspaces foreach --all run test" if is_modern_yarn else npm,
            "bun": "bun run --filter '*' test",
        }
    # Bun runs test files without a script.
    has_files = any(re.search(r"[._](test|spec)\.[cm]?[jt]sx?$", path) for path in paths)
    return {stack: "" for stack in _NODE_START_COMMANDS if stack != "bun" or not has_files}


def _option_for_names(files: Snapshot, folder: str) -> str:
    """Return the option that makes the test script name each test, if it is plain Jest or Vitest.

    On Vitest's command line, a reporter would replace those that the project has chosen.
    """
    script = json.loads(_read_text(files, f"{folder}package.json"))["scripts"]["test"]
    if not re.fullmatch(r"(jest|vitest( run)?)( --(?!verbose|reporter)\w[\w=./-]*)*", script):
        return ""
    if script.startswith("jest"):
        return "--verbose"
    paths = files.list_files(folder.removesuffix("/"))
    configs = (path for path in paths if re.search(r"(^|/)vite(st)?\.config\.", path))
    has_reporters = any("reporters" in _read_text(files, path) for path in configs)
    return "" if has_reporters else "--reporter=verbose"


def _has_test_script(files: Snapshot, manifest: str) -> bool:
    with contextlib.suppress(*_MANIFEST_ERRORS):
        script = json.loads(_read_text(files, manifest)).get("scripts", {}).get("test")
        return bool(script) and "no test specified" not in script
    return False


def _detect_deno(files: Snapshot, folder: str, variables: dict[str, Any]) -> None:
    text = _read_text(files, f"{folder}deno.json") or _read_text(files, f"{folder}deno.jsonc")
    if "test" in parse_jsonc(text).get("tasks", {}):
        variables["manifest_commands"]["deno"]["test"] = "deno task test"


def _detect_rust(files: Snapshot, folder: str, variables: dict[str, Any]) -> None:
    if "workspace" in tomllib.loads(_read_text(files, f"{folder}Cargo.toml")):
        variables["manifest_commands"]["rust"]["test"] = "cargo test --workspace"


def _detect_make(files: Snapshot, folder: str, variables: dict[str, Any]) -> None:
    """Choose the target that runs the tests, or record that the makefile has none."""
    path = next(filter(files.read, (folder + name for name in makefile.MAKEFILE_NAMES)), None)
    if path is None:
        return
    targets = [name for name in _TEST_TARGETS if makefile.has_make_target(files, path, name)]
    # A catch-all or built-in rule also counts as a target, so look for the name outside recipes.
    rules = re.sub(r"(?m)^\t.*|#.*", "", _read_text(files, path))
    words = re.split(r"[\s:=]+", rules)
    if {"include", "-include"}.isdisjoint(words):
        targets = [name for name in targets if name in words]
    targets.sort(key=lambda name: name not in words)
    variables["manifest_commands"]["make"]["test"] = f"make {targets[0]}" if targets else ""
    first = re.search(r"(?m)^([^\s.:=][^\n:=]*):(?![:=])", rules)
    if (
        first
        and first[1].strip() in _TEST_TARGETS
        and {".DEFAULT_GOAL", "include"}.isdisjoint(words)
    ):
        variables["manifest_commands"]["make"]["setup"] = ""  # a bare `make` would run the tests


def _detect_python(files: Snapshot, folder: str, variables: dict[str, Any]) -> None:
    manifest = tomllib.loads(_read_text(files, f"{folder}pyproject.toml"))
    if "workspace" in manifest.get("tool", {}).get("uv", {}):
        frozen = " --frozen" if files.exists(f"{folder}uv.lock") else ""
        setup = f"uv sync --all-extras --all-packages{frozen}"
        variables["manifest_commands"]["python-uv"]["setup"] = setup
    optional = manifest.get("project", {}).get("optional-dependencies", {})
    extras = [name for name in _TEST_GROUPS if name in optional]
    groups = [name for name in _TEST_GROUPS if name in manifest.get("dependency-groups", {})]
    if extras:
        variables["pip_target"] = f"-e '.[{extras[0]}]'"
    elif groups:
        variables["pip_group"] = groups[0]
    if manifest and not (
        {"project", "build-system"} & manifest.keys() or files.exists(f"{folder}setup.py")
    ):
        variables["pip_target"] = ""  # it holds only tool settings: nothing to install


def _read_text(files: Snapshot, path: str) -> str:
    return (files.read(path) or b"").decode("utf-8-sig", "replace")
