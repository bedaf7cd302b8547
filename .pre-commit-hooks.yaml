# Each hook asks git what changed: a hook runner does not pass deleted files.
# `verbose` shows warnings, which a runner would otherwise hide when the hook passes.
# prek then prints the description on every commit, so the commit checks have none.

# check-handoff and check-bootstrap in one process. It uses the launcher's installation, so the
# runner builds no environment. The hooks after it work without the launcher.
- id: check-logbook
  name: check the logbook
  entry: sh -c 'test ! -d .warmstart || exec sh .warmstart/run check-logbook'
  language: system
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: check-handoff
  name: check the handoff
  entry: warmstart-check-handoff
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: check-bootstrap
  name: check the bootstrap contract
  entry: warmstart-check-bootstrap
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: checkpoint
  name: add the checkpoint
  entry: warmstart-checkpoint
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: run-bootstrap
  name: run the bootstrap contract
  description: Sets up, starts and tests a fresh checkout of what is pushed.
  entry: warmstart-run-bootstrap
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
- id: gate
  name: judge the pull request
  description: Fails a change to code that comes without a handoff update.
  entry: warmstart-gate
  language: python
  stages: [manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
