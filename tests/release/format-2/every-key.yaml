paths:
  agents: notes/agents.md
  progress: notes/progress.md
  decisions: notes/adr
  handoffs: notes/handoffs
  init: notes/init.sh
  memory: notes/memory.jsonl
base_branches: [main, "release/*"]
required_fields: [objective, done, pending, decisions, files, verification, next, avoid, read, skills, closes, waiting, plan, exit_tests]
field_names:
  next: [Baton]
budgets: {handoff: 2001, agents: 3001, briefing: 1501, card: 351}
max_drift: 9
min_lines: 2
exempt:
  paths: ["*.md"]
  extra_paths: ["*.svg", "!logo.svg"]
  authors: ["*release*[bot]"]
rules:
  missing-field: warning
  placeholder: error
  conflict-marker: error
  secret: error
  hidden-text: error
  over-budget: warning
  decision-incomplete: warning
  decision-removed: warning
  decision-broken: error
  decision-duplicate: error
  bootstrap-broken: "off"
  not-updated: warning
  behind: warning
  stale-path: "off"
  stale-command: "off"
  closes-nothing: error
  exit-dropped: error
  no-tests: "off"
  not-wired: "off"
per_file:
  notes/progress.md: {missing-field: error}
commands: {setup: echo ready, start: "", test: sh tests.sh}
junit_report: "reports/*.xml"
trailers: false
bootstrap:
  ready_url: http://localhost:8000/health
  ready_port: 8000
  setup_timeout: 90
  start_timeout: 6
  test_timeout: 180
context:
  window: 100000
  handoff_percent: 50
  windows: {claude: 1000000}
