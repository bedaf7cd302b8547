"""Move a hook config from the three separate hook ids to `check-logbook`."""

from typing import Any

from warmstart.checks.hook_managers import COMBINED_HOOK
from warmstart.checks.wiring import HOOK_STAGES
from warmstart.config import HOOK_CONFIG_PATH
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.scaffold.hook_runner import has_commit_msg_hooks
from warmstart.scaffold.pre_commit import PreCommitConfig
from warmstart.scaffold.yaml_edit import YamlText

_STAGES, _TYPES = "default_stages", "default_install_hook_types"


def is_rewirable(repo: Repo) -> bool:
    """Return whether `update` would move the hook config to `check-logbook`."""
    content = WorkTree(repo).read(HOOK_CONFIG_PATH)
    return bool(content and can_rewire(repo, PreCommitConfig(content)))


def can_rewire(repo: Repo, config: PreCommitConfig) -> bool:
    """Return whether the block has all three ids as they were seeded, and no script runs one."""
    runs_an_id = rf"(pre[-_]commit|prek) +run.*({'|'.join(HOOK_STAGES)})"
    hooks = [hook for hook in config.our_hooks if hook.get("id") in HOOK_STAGES]
    is_plain = all(hook.keys() <= {"id", "language_version"} for hook in hooks)
    is_whole = sorted(hook["id"] for hook in hooks) == sorted(HOOK_STAGES)
    return is_plain and is_whole and repo.try_git("grep", "-qIE", runs_an_id) is None


def rewire(repo: Repo, config: PreCommitConfig) -> None:
    """Replace the three ids, and remove the settings that served only `checkpoint`."""
    config.add_to_block([COMBINED_HOOK])
    for name in HOOK_STAGES:
        index = [hook.get("id") for hook in config.our_hooks].index(name)
        config.yaml.remove(config.our_hooks_node, index)
    config.yaml.discard(("ci", "skip"), list(HOOK_STAGES))
    remove_stage_settings(repo, config.yaml)


def remove_stage_settings(repo: Repo, yaml: YamlText) -> None:
    """Remove the stage settings that adoption added, unless the team has changed them since."""
    before, adopted = _settings_around_adoption(repo)
    if "commit-msg" in before.get(_TYPES, ()) or has_commit_msg_hooks(repo):
        return
    if _STAGES not in before and _STAGES in adopted and yaml.data.get(_STAGES) == adopted[_STAGES]:
        yaml.remove_key(_STAGES)
    if _TYPES not in before and yaml.data.get(_TYPES) == ["pre-commit", "commit-msg"]:
        yaml.remove_key(_TYPES)
    yaml.discard((_TYPES,), ["commit-msg"])


def _settings_around_adoption(repo: Repo) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the config before and after the commit that added warmstart's hooks.

    A shallow clone may lack that commit, and then every setting counts as the team's.
    """
    commits = repo.git("log", "--format=%H", "-Scheck-handoff", "--", HOOK_CONFIG_PATH).split()
    revisions = ("HEAD", "HEAD")
    if commits and not repo.is_shallow:
        revisions = (f"{commits[-1]}^", commits[-1])
    contents = (Commit(repo, repo.resolve(rev)).read(HOOK_CONFIG_PATH) for rev in revisions)
    before, after = (YamlText(content or b"", HOOK_CONFIG_PATH).data for content in contents)
    return before, after
