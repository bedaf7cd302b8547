"""Run the base's version of the test files on the work tree's code, in temporary checkouts."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from warmstart.bootstrap.base_files import (
    BaseTests,
    copy_uncommitted,
    find_base_tests,
    restore_base_tests,
)
from warmstart.bootstrap.checkout import Workspace, temporary_workspace
from warmstart.bootstrap.python_imports import imported_from_work_tree, with_bytecode_in
from warmstart.errors import WarmstartError
from warmstart.evidence.log import log_excerpt, log_line
from warmstart.evidence.records import Counts
from warmstart.evidence.run import UNCONFIRMED_FIX, ProjectCommand, TestRun, project_command
from warmstart.evidence.verify import required_test_command
from warmstart.logbook.store import Logbook
from warmstart.text.terminal import plural

Verified = Literal["pass", "fail", "unconfirmed", "unchanged", "error"]

_BOOTSTRAP_FIX = "run `.warmstart/run bootstrap`, which shows what a fresh checkout lacks"
_FAIL_FIX = "correct the code; or, if its behaviour is meant to change, say so in the handoff"


class BaseResult(NamedTuple):
    """Hold what the base's tests say of this code. The field names are JSON keys."""

    verified: Verified
    base: str
    test_files: list[str]  # those of the base that this code changes
    reason: str
    fix: str = ""
    failing: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()
    counts: Counts | None = None
    preview: str = ""
    log: str = ""

    @property
    def exit_code(self) -> int:
        """Return 1 if a test failed, 2 if the tests could not be run, and otherwise 0."""
        return {"fail": 1, "error": 2}.get(self.verified, 0)


class _Trial(NamedTuple):
    """Hold the outcome of setup and the tests in one checkout."""

    run: TestRun | None  # None if setup failed
    summary: str
    failing: tuple[str, ...] = ()  # without the checkout's path, which differs for each trial
    preview: str = ""
    log: str = ""
    used_work_tree: bool = False

    @property
    def succeeded(self) -> bool:
        return bool(self.run and not self.run.result.failed)

    @property
    def counts(self) -> Counts | None:
        return self.run.result.counts if self.run else None

    @property
    def passed(self) -> int:
        return self.counts.passed if self.counts else 0


def run_against_base(
    logbook: Logbook, ref: str | None, limit: float | None, announce: Callable[[str], None]
) -> BaseResult:
    """Run the base's tests on this code, unless it changes none of their files.

    `limit` bounds each run of the tests, and `announce` hears of each before it starts.
    """
    tests = find_base_tests(logbook, ref)
    if not tests.changed:
        reason = "none of the base's test files is changed, so nothing was run"
        return BaseResult("unchanged", tests.commit, [], reason)
    with logbook.repo.local_state.scratch_dir() as bytecode:
        return _Comparison(logbook, tests, limit, announce, bytecode).judge()


class _Comparison:
    """Run the base's tests on this code, and what else is needed to explain the outcome."""

    def __init__(
        self,
        logbook: Logbook,
        tests: BaseTests,
        limit: float | None,
        announce: Callable[[str], None],
        bytecode: Path,
    ) -> None:
        self._logbook, self._tests, self._announce = logbook, tests, announce
        self._bytecode = bytecode  # shared by the runs, so that Python's library is compiled once
        self._command = required_test_command(logbook)
        self._limit = limit or logbook.config.bootstrap.test_timeout

    def judge(self) -> BaseResult:
        """Return the result. The base's own code is tested only if the outcome is in doubt."""
        trial = self._on_this_code("the base's tests", "against-base", keep_added=False)
        if trial.run and trial.run.timed_out:
            return self._result(trial, "fail", f"they still ran after {self._limit:g} s")
        if trial.succeeded and not self._tests.has_removed:
            return self._judge_success(trial, expected=0)
        base = self._on_base()
        if self._tests.has_added and _may_need_added_files(trial, base):
            title = "the base's tests and the new test files"
            retry = self._on_this_code(title, "against-base-with-new", keep_added=True)
            if _says_more(retry, trial):
                trial = retry._replace(summary=f"{retry.summary}, with the new test files")
        if trial.succeeded:
            return self._judge_success(trial, expected=base.passed)
        return self._judge_failure(trial, base)

    def _judge_success(self, trial: _Trial, expected: int) -> BaseResult:
        if trial.used_work_tree:
            reason = "Python imported the work tree's files instead of the temporary checkout's"
            fix = "have setup install the project, and keep absolute paths out of the test command"
            return self._result(trial, "unconfirmed", reason, fix)
        if not (trial.run and trial.run.result.passed):
            reason = f"{trial.summary}, and nothing shows that a test passed"
            return self._result(trial, "unconfirmed", reason, UNCONFIRMED_FIX)
        if trial.counts and trial.passed < expected:
            reason = f"{plural(trial.passed, 'test')} passed, but {expected} pass on the base"
            fix = "check that the test command still runs the files that were moved or deleted"
            return self._result(trial, "unconfirmed", reason, fix)
        return self._result(trial, "pass", trial.summary)

    def _judge_failure(self, trial: _Trial, base: _Trial) -> BaseResult:
        if trial.failing or (trial.counts and trial.counts.failed):
            known = () if base.used_work_tree else base.failing
            result = self._result(trial, "fail", trial.summary, _FAIL_FIX)
            return result._replace(failing_on_base=tuple(n for n in trial.failing if n in known))
        if trial.run and trial.run.result.no_tests:
            fix = "check that test_paths names the files that the test command runs"
            return self._result(trial, "error", trial.summary, fix)
        # With no test named, only a run of this code that works shows that it can be tested here.
        if self._on_this_code("its own tests").succeeded:
            return self._result(trial, "fail", trial.summary, _FAIL_FIX)
        reason = f"{trial.summary}; this code's own tests do not pass in a fresh checkout either"
        return self._result(trial, "error", reason, _BOOTSTRAP_FIX)

    def _result(self, trial: _Trial, verified: Verified, reason: str, fix: str = "") -> BaseResult:
        tests = self._tests
        return BaseResult(
            verified, tests.commit, tests.changed, reason, fix,
            failing=trial.failing, counts=trial.counts, preview=trial.preview, log=trial.log,
        )  # fmt: skip

    def _on_this_code(self, title: str, log: str = "", keep_added: bool | None = None) -> _Trial:
        """Test the work tree's code: with the base's test files, unless `keep_added` is None."""
        repo = self._logbook.repo
        self._announce(f"{title} on this code")
        with temporary_workspace(repo, str(repo.head)) as workspace:
            copy_uncommitted(repo, workspace.top)
            if keep_added is not None:
                restore_base_tests(self._tests, workspace.top, keep_added=keep_added)
            return self._set_up_and_test(workspace, self._logbook, log)

    def _on_base(self) -> _Trial:
        base = self._tests.base
        self._announce("the base's tests on the base")
        try:
            with temporary_workspace(base.repo, self._tests.commit) as workspace:
                return self._set_up_and_test(workspace, base, "")
        except WarmstartError as error:
            return _Trial(None, error.cause)

    def _set_up_and_test(self, workspace: Workspace, logbook: Logbook, log: str) -> _Trial:
        """Run setup and the tests. If they fail, keep the output under the name `log`, if any."""
        step, run, used_work_tree = log or "test", None, False
        if not (summary := _set_up(workspace, logbook, step)):
            command = project_command(logbook.config, "test") or self._command
            run, used_work_tree = self._test(workspace, logbook, step, command)
            summary = f"`{command.label}`: {run.result.counts_text}"
        names = run.result.failing if run else ()
        failing = tuple(name.replace(f"{workspace.top}{os.sep}", "") for name in names)
        trial = _Trial(run, log_line(summary), failing, used_work_tree=used_work_tree)
        if trial.succeeded or not log:
            return trial
        preview = log_excerpt(workspace.log(step), failed=True).replace(str(workspace.top), ".")
        return trial._replace(preview=preview, log=str(workspace.keep_log(step) or ""))

    def _test(
        self, workspace: Workspace, logbook: Logbook, step: str, command: ProjectCommand
    ) -> tuple[TestRun, bool]:
        """Run the tests, and once more with `PYTHONPATH` set if they imported from the work tree.

        Return the last run, and whether it still did.
        """
        workspace.env = with_bytecode_in(workspace.env, self._bytecode)
        for _ in range(2):
            run = workspace.run_tests(step, command, logbook, self._limit)
            roots = imported_from_work_tree(self._bytecode, logbook.repo.top, workspace.top)
            if not roots or run.timed_out:
                break
            workspace.env["PYTHONPATH"] = os.pathsep.join(map(str, roots))
        return run, bool(roots)


def _set_up(workspace: Workspace, logbook: Logbook, step: str) -> str:
    """Run setup, and return how it failed, or "" if it did not."""
    limit = logbook.config.bootstrap.setup_timeout
    workspace.prepare(limit)
    if not (setup := project_command(logbook.config, "setup")):
        return ""
    result = workspace.run(step, setup.argv, limit)
    ending = "timed out" if result.timed_out else f"exited with {result.exit_code}"
    return f"setup failed: `{setup.label}` {ending}" if result.exit_code else ""


def _may_need_added_files(trial: _Trial, base: _Trial) -> bool:
    """Return whether tests did not get to run, as when a runner's settings name a new file."""
    if trial.succeeded:
        return trial.passed < base.passed
    failed = trial.run.names.failed if trial.run else ()
    return not trial.passed and not (base.run and set(failed) & set(base.run.names.passed))


def _says_more(retry: _Trial, first: _Trial) -> bool:
    """Return whether the new test files let tests run, and did not only repeat the failures."""
    repeats = first.failing and set(first.failing) <= set(retry.failing)
    return retry.succeeded or (retry.passed > first.passed and not repeats)
