"""Read diffs, logs and merge bases."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.git.repo import SUBMODULE_MODE, Repo

RAW_DIFF_ARGS = ("--raw", "-z", "-r", "--no-abbrev", "--ignore-submodules=none")
# With these options, `git log` shows a merge as one commit that makes all of its changes.
FIRST_PARENT_ARGS = ("--first-parent", "--diff-merges=first-parent")
_EDITS_WINDOW, _EDITS_BATCH = 400, 100  # commits
_DETECT_RENAMES = ("-M", "-l400")
_LOG_FORMAT = "--format=%H%x00%P%x00%an%x00%ae%x00%at%x00%B"
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # by the kind of row in `git status`
_FIRST_BATCH = 8  # commits


class Change(NamedTuple):
    """Describe one changed file. `status` is git's letter: A, D, M, R, T or U.

    `old_path` differs from `path` only in a rename. An id is empty where there is no file, or where
    git has not hashed it.
    """

    status: str
    path: str
    old_path: str
    mode: str = ""
    oid: str = ""
    old_oid: str = ""

    @property
    def removes_old_path(self) -> bool:
        """Return whether the file was deleted or renamed."""
        return self.status in "DR"


class LogEntry(NamedTuple):
    """Describe one commit. `time` is when it was authored, which a rebase does not change."""

    oid: str
    parents: list[str]
    author: str
    email: str
    time: int
    message: str
    changes: list[Change]

    @property
    def subject(self) -> str:
        """Return the first line of the message."""
        return self.message.partition("\n")[0]


class StatusRow(NamedTuple):
    """Describe one path in `git status`. `kind` is 1 (changed), u (unmerged) or ? (untracked)."""

    kind: str
    path: str
    states: str = "??"  # git's letter for the index, then for the work tree
    submodule_flags: str = ""
    is_work_tree: bool = False


def touched_paths(changes: Iterable[Change]) -> list[str]:
    """Return each changed path once, with both names of a renamed file."""
    paths = (path for change in changes for path in (change.path, change.old_path))
    return list(dict.fromkeys(paths))


def without_work_trees(repo: Repo, changes: Iterable[Change]) -> list[Change]:
    """Return the changes, without the gitlinks that `git add -A` makes of nested work trees."""
    return [
        change
        for change in changes
        if change.mode != SUBMODULE_MODE or not repo.is_nested_work_tree(change.path, change.oid)
    ]


def staged_changes(repo: Repo, since: str = "") -> list[Change]:
    """Return what the next commit would change, or how it would differ from the commit `since`."""
    return _parse_raw_diff(repo.git(*staged_args(repo, since)))


def work_tree_changes(repo: Repo, since: str | None) -> list[Change]:
    """Return how the files on disk differ from a commit, with renames to untracked files too."""
    from warmstart.git.index_copy import with_index_copy

    untracked = repo.git_z("ls-files", "-z", "--others", "--exclude-standard")
    names = "".join(f"{path}\0" for path in untracked if not path.endswith("/"))
    with with_index_copy(repo) as copy:
        if names:
            paths = ("--pathspec-from-file=-", "--pathspec-file-nul")
            copy.try_git("add", "-N", "--ignore-errors", *paths, input=os.fsencode(names))
        # Unlike `diff-index`, this leaves out a file that was only touched.
        diff = ("-c", "diff.autoRefreshIndex=true", "diff", *RAW_DIFF_ARGS, *_DETECT_RENAMES)
        options = ("--ignore-submodules=dirty", since or repo.empty_tree, "--")
        return _parse_raw_diff(copy.git(*diff, *options))


def staged_args(repo: Repo, since: str = "") -> tuple[str, ...]:
    """Return the git arguments that list the staged changes, for `Repo.prefetch`."""
    against = since or ("HEAD" if repo.head_ref or repo.head else repo.empty_tree)
    options = (*RAW_DIFF_ARGS, *_DETECT_RENAMES, "--cached", "--ita-invisible-in-index")
    return "diff-index", *options, against, "--"


def changes_between(repo: Repo, old: str | None, new: str) -> list[Change]:
    """Return the changes from one commit to another. None for `old` means the empty tree."""
    return _parse_raw_diff(
        repo.git("diff-tree", *RAW_DIFF_ARGS, *_DETECT_RENAMES, old or repo.empty_tree, new, "--")
    )


def net_changes(repo: Repo, old: str, new: str) -> list[Change]:
    """Return what differs between two commits. A rename is a deletion and an addition."""
    return _parse_raw_diff(repo.git("diff-tree", *RAW_DIFF_ARGS, "--no-renames", old, new, "--"))


def uncommitted_changes(repo: Repo, *within: str) -> list[Change]:
    """Return the staged, unstaged and untracked changes, optionally only `within` some paths.

    Nested work trees are left out.
    """
    rows = read_status(repo, uncommitted_args(*within))
    statuses = {row.path: _status_letter(row.states) for row in rows if not row.is_work_tree}
    return [Change(status, path, path) for path, status in statuses.items()]


def uncommitted_args(*within: str) -> tuple[str, ...]:
    """Return the git arguments of `uncommitted_changes`, for `Repo.prefetch`."""
    options = ("--porcelain=v2", "-z", "--no-renames", "-uall", "--ignore-submodules=untracked")
    return "status", *options, "--", *within


def read_status(repo: Repo, args: Sequence[str]) -> Iterator[StatusRow]:
    """Run `args`, a `git status --porcelain=v2 -z --no-renames`, and yield its paths."""
    for row in repo.git_z(*args):
        if (kind := row[0]) not in _FIELDS_BEFORE_PATH:
            continue
        *fields, path = row.split(" ", _FIELDS_BEFORE_PATH[kind])
        if kind == "?":
            is_work_tree = path.endswith("/") and repo.is_nested_work_tree(path)
            yield StatusRow(kind, path, is_work_tree=is_work_tree)
            continue
        # Each version of the path has a mode and an id. The work tree's has only a mode.
        count = (len(fields) - 4) // 2
        modes, oids = fields[3:-count], fields[-count:]
        is_work_tree = {*modes} - {"000000"} == {SUBMODULE_MODE} and repo.is_nested_work_tree(
            path, next(filter(_oid_or_empty, reversed(oids)), "")
        )
        yield StatusRow(kind, path, fields[1], fields[2], is_work_tree)


def lines_changed(repo: Repo, old: str, new: str | None) -> dict[str, int | None]:
    """Return the number of lines added and removed, by path; None for a binary file.

    None for `new` means what is staged.
    """
    command, *sides = ("diff-tree", "-r", old, new) if new else ("diff-index", "--cached", old)
    rows = repo.git_z(command, "-z", "--numstat", "--no-renames", *sides, "--")
    return {
        path: None if added == "-" else int(added) + int(removed)
        for added, removed, path in (row.split("\t", 2) for row in rows)
    }


def parse_raw_change(header: str, fields: Iterator[str]) -> Change:
    """Parse one record of `--raw -z` output, consuming its one or two paths from `fields`."""
    _, mode, old_oid, oid, status = header.split()
    old_path = next(fields)
    path = next(fields) if status[0] in "RC" else old_path
    return Change(status[0], path, old_path, mode, _oid_or_empty(oid), _oid_or_empty(old_oid))


def parse_raw_log(entries: Iterable[str]) -> Iterator[tuple[str, Change]]:
    """Yield each change in `--raw -z` output of many commits, with its commit's one-line header."""
    fields, commit_header = iter(entries), ""
    for field in filter(None, map(str.strip, fields)):
        if field.startswith(":"):
            yield commit_header, parse_raw_change(field, fields)
        else:
            commit_header = field


def later_names(repo: Repo, start: str, head: str, paths: Iterable[str]) -> dict[str, str]:
    """Return the name at `head` of each of `paths` that has been renamed since `start`."""
    renames: dict[str, str] = {}
    wanted = set(paths)
    while missing := {path for path in wanted if not repo.read_object(f"{head}:{path}")}:
        # Git sees a rename only without a pathspec, so first find the commits that remove the file.
        search = "".join(f"{line}\n" for line in (f"{start}..{head}", "--", *sorted(missing)))
        options = ("--stdin", "--format=%H", "--no-patch", "--no-renames", "--diff-filter=D")
        removals = repo.git("log", *options, input=os.fsencode(search)).split()
        commits = read_log(repo, removals, "--no-walk", *_DETECT_RENAMES) if removals else []
        changes = (change for commit in reversed(commits) for change in commit.changes)
        found = {c.old_path: c.path for c in changes if c.status == "R" and c.old_path in missing}
        renames = {old: found.get(new, new) for old, new in renames.items()} | found
        wanted = set(found.values()) - set(renames)
    return renames


def first_parents_args(head: str) -> tuple[str, ...]:
    """Return the git command that lists the commits which `recent_edits` looks at."""
    return "rev-list", "--first-parent", "--parents", f"-{_EDITS_WINDOW}", head, "--"


def recent_edits(repo: Repo, head: str, *paths: str) -> Iterator[tuple[str, list[Change]]]:
    """Yield each recent first-parent commit that adds or edits files in `paths`, newest first.

    Git is slow to compare a folder of thousands of files, so it is asked only once for each commit.
    """
    listed = (line.split() for line in repo.git(*first_parents_args(head)).splitlines())
    steps = [f"{commit} {parents[0]}" for commit, *parents in listed if parents]
    table = repo.cache.table(f"edits {paths}", lambda rows: list(map(Change._make, rows)))
    for start in range(0, len(steps), _EDITS_BATCH):
        batch, found = steps[start : start + _EDITS_BATCH], dict[str, list[Change]]()
        if new := "".join(f"{step}\n" for step in batch if step not in table):
            options = (*RAW_DIFF_ARGS, "--stdin", "--no-renames", "--diff-filter=AM")
            output = repo.git_z("diff-tree", *options, "--", *paths, input=new.encode())
            for commit, change in parse_raw_log(output):
                found.setdefault(commit, []).append(change)
        commits = {step.partition(" ")[0]: step for step in batch}
        edits = {c: table.get_or_compute(step, found.get, c, []) for c, step in commits.items()}
        repo.cache.save(table)
        yield from ((commit, changes) for commit, changes in edits.items() if changes)


def _parse_raw_diff(output: str) -> list[Change]:
    fields = iter(output.split("\0"))
    return [parse_raw_change(header, fields) for header in fields if header]


def _oid_or_empty(oid: str) -> str:
    return oid if oid.strip("0") else ""


def _status_letter(porcelain_status: str) -> str:
    if "D" in porcelain_status:
        return "D"
    return "A" if porcelain_status[0] in "?A" else "M"


def read_log(repo: Repo, revs: Sequence[str], *options: str) -> list[LogEntry]:
    """Return the commits that `git log` selects, newest first. A root commit lists no changes."""
    fields = iter(repo.git(*log_args(revs, *options)).split("\0"))
    entries: list[LogEntry] = []
    for field in filter(None, map(str.strip, fields)):
        if field.startswith(":"):
            entries[-1].changes.append(parse_raw_change(field, fields))
        else:
            parents, author, email, time, message = (next(fields) for _ in range(5))
            entry = LogEntry(field, parents.split(), author, email, int(time or 0), message, [])
            entries.append(entry)
    return entries


def iter_log(repo: Repo, revs: Sequence[str], *options: str, limit: int) -> Iterator[LogEntry]:
    """Yield commits from `git log` in growing batches, for a caller that usually stops early."""
    skipped, batch_size = 0, _FIRST_BATCH
    while skipped < limit:
        size = min(batch_size, limit - skipped)
        entries = read_log(repo, revs, f"--skip={skipped}", f"--max-count={size}", *options)
        yield from entries
        if len(entries) < size:
            return
        skipped, batch_size = skipped + size, batch_size * 8


def prefetch_log(repo: Repo, revs: Sequence[str], *options: str) -> None:
    """Start reading the first batch of `iter_log`."""
    repo.prefetch(*log_args(revs, "--skip=0", f"--max-count={_FIRST_BATCH}", *options))


def log_args(revs: Sequence[str], *options: str) -> tuple[str, ...]:
    """Return the git arguments of `read_log`, for `Repo.prefetch`."""
    flags = (_LOG_FORMAT, *RAW_DIFF_ARGS, "--no-renames", "--no-notes", *options)
    return "-c", "log.showRoot=false", "log", *flags, *revs, "--"


def contains_commits(repo: Repo, heads: Sequence[str], commits: Sequence[str]) -> bool:
    """Return whether all of `commits` are in the history of `heads`."""
    if set(commits) <= set(heads):
        return True
    args = ("rev-list", "-1", *commits, "--not", *heads, "--")
    return bool(repo.cache.get_or_compute("contains", str(args), lambda: repo.try_git(*args) == ""))


def nearest_tip(repo: Repo, commit: str, tips: Sequence[str]) -> str:
    """Return the one of `tips` that `commit` is least ahead of; in a tie, the most advanced."""

    def distance(tip: str) -> tuple[int, int]:
        counts = repo.git("rev-list", "--left-right", "--count", f"{commit}...{tip}")
        ahead, behind = map(int, counts.split())
        return ahead, -behind

    return min(tips, key=distance)


def merge_bases(repo: Repo, heads: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """Return the newest commits that one of `heads` and one of `others` have in common."""
    if not others:
        return ()
    outputs = (repo.try_git("merge-base", "--all", head, *others) or "" for head in heads)
    bases = list(dict.fromkeys(oid for output in outputs for oid in output.split()))
    if len(bases) > 1:
        bases = repo.git("merge-base", "--independent", *bases).split()
    return tuple(bases)


def cached_merge_bases(repo: Repo, commit: str, bases: Sequence[str]) -> list[str]:
    """Return a commit's merge bases with `bases`, cached because git walks far to find them."""
    key = _merge_bases_key(commit, bases)
    return list(repo.cache.get_or_compute("forks", key, lambda: merge_bases(repo, [commit], bases)))


def merge_bases_of_head(repo: Repo, head: str, bases: Sequence[str]) -> tuple[str, ...]:
    """Return a commit's merge bases with `bases`, reusing the cached ones of its parent.

    A commit with one parent has that parent's merge bases, unless `bases` contain the parent. So
    git is not asked again as a branch grows.
    """
    if repo.is_shallow:  # the parent may be missing
        return merge_bases(repo, [head], bases)
    if (parent := repo.resolve(f"{head}^1")) and not repo.resolve(f"{head}^2"):
        inherited = cached_merge_bases(repo, parent, bases)
        if parent not in inherited:
            key = _merge_bases_key(head, bases)
            return tuple(repo.cache.get_or_compute("forks", key, lambda: inherited))
    return tuple(cached_merge_bases(repo, head, bases))


def _merge_bases_key(commit: str, bases: Sequence[str]) -> str:
    return f"{commit} {list(bases)}"
