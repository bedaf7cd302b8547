_min_copier_version: "9.18" # older ones ignore `_exclude` on an update
# `ask: false` stores an answer without asking, which `when: false` would not. Copier 9.18 asks anyway.
# A file that depends on an answer has the condition in its path. `_exclude` will not do: Copier
# refuses even an excluded path if it leads out of the project, as under a linked `.cursor`.
_subdirectory: copier-template
_answers_file: .copier-answers.warmstart.yml # Renovate looks for this name
_envops:
  keep_trailing_newline: true
  lstrip_blocks: true
  trim_blocks: true

# A copy keeps whatever is there. Only an update, which always sets `overwrite`, replaces files.
_skip_if_exists:
  - "{% if not _copier_conf.overwrite %}*{% endif %}"

# These belong to the project once seeded, so nothing overwrites them and no update restores them.
# `warmstart update` merges what it needs into the shared ones.
_exclude:
  - |
    {% for path in [
      'AGENTS.md', 'PROGRESS.md', 'DECISIONS.md', 'init.sh', 'docs/handoffs/README.md', '.handoffs/README.md',
      '.warmstart/config.yaml', '.pre-commit-config.yaml', '.gitattributes', '.gitlab-ci.yml',
      'CLAUDE.md', '.mcp.json', 'opencode.json', '.claude/settings.json', '.gemini/settings.json',
      '.codex/hooks.json', '.codex/config.toml', '.cursor/hooks.json', '.cursor/mcp.json',
      '.qwen/settings.json', '.pi/mcp.json',
    ] if _copier_operation == 'update' or (_copier_conf.overwrite and (top ~ '/' ~ path) | fileglob) %}
    /{{ path }}
    {% endfor %}
  # prek would ignore a second config. `warmstart init` adds the hooks to its own.
  - "{% if 'prek.toml' in found and probe is undefined %}/.pre-commit-config.yaml{% endif %}"
  # A file where the template has a folder would stop a copy half-way. `warmstart init` reports it.
  - |
    {% for name in ['docs', '.agents', '.claude', '.codex', '.cursor', '.gemini', '.opencode', '.kilo', '.qwen', '.pi']
    if name in found and probe is undefined %}
    /{{ name }}
    {% endfor %}
  # Earlier releases gave this to the stacks that do not use it, and a team's own step may call it.
  - "{% if _copier_operation == 'update' and stack in ['rust', 'php', 'make', 'other'] %}/.warmstart/toolchain.sh{% endif %}"

_message_after_copy: |
  {% set fresh = 'init.sh' not in found %}
  Project: {{ project_name }}. Stack: {{ stack }}. Base branch: {{ default_branch }}.{{
  ' The next step checks these against your manifest,\nand merges into any file that was skipped above.' if found }}

  Your team now has a logbook: {{ paths.agents }}, {{ paths.progress }} and {{ paths.decisions }}.
  {% if agents %}
  These agents get a briefing from it at the start of a session: {{ agents | join(', ') }}.
  {% endif %}
  {% if ci != 'none' %}
  CI rejects a change that lacks a handoff or breaks a decision{{ ', and tests a fresh checkout' if bootstrap_job }}.
  {% endif %}

  Next, to install the git hooks{{ ', set up and test' if fresh }}:

    {{ '' if _copier_conf.dst_path | string == '.' else 'cd ' ~ _copier_conf.dst_path | quote ~ ' && ' }}{{
    './init.sh' if fresh else '.warmstart/run init' }}

_message_after_update: |
  Next, to move the hooks and the session instructions to this revision:

    .warmstart/run update --rev {{ _commit }}

project_name:
  type: str
  help: What is the project called?
  ask: false
  default: "{{ probe | default(_copier_conf.dst_path) | string | realpath | basename }}"
  validator: "{% if not project_name.strip() or '\n' in project_name %}Give a name on one line.{% endif %}"

# The project's folder as a glob. `warmstart init` renders elsewhere, and passes it in `probe`.
top:
  type: str
  when: false
  default: >-
    {{ probe | default(_copier_conf.dst_path) | string | regex_replace('([*?[])', '[\\1]') }}

found:
  type: json
  when: false
  default: >-
    {{ (((top ~ '/*') | fileglob) + ((top ~ '/.*') | fileglob) + ((top ~ '/*/*.*proj') | fileglob))
    | map('basename') | list | to_json }}

stacks:
  type: yaml
  when: false
  default: "{% include 'copier-template/{# shared #}/stacks.jinja' %}"

detected:
  type: json
  when: false
  default: >-
    [{% for key, each in stacks.items()
    if found | map('regex_search', '^(' ~ each.signs ~ ')$') | select | list %}
    "{{ key }}",{% endfor %} "other"]

# `warmstart init` names in `without_code` the stacks whose files may only be there for a tool.
stack:
  type: str
  help: Which stack does it use?
  ask: false
  choices: "{{ stacks | list | to_json }}"
  default: "{{ (detected[:-1] | reject('in', without_code | default([])) | list + detected)[0] }}"

# The chosen stack. `warmstart init` reads the manifests, and passes better commands for some.
usual:
  type: json
  when: false
  default: "{{ dict(stacks[stack], **(manifest_commands | default({})).get(stack, {})) | to_json }}"

# Matches a command that would break its function in init.sh: one that ends in `\`, `&&` or `|`,
# or that is only a comment.
unfinished:
  type: str
  when: false
  default: '(?m)((?<!\\)(\\\\)*\\|&&|[|])\s*\Z|\A(\s*#.*$)+\s*\Z'

setup_command:
  type: str
  help: Which command installs its dependencies? It must be safe to run twice.
  ask: false
  default: "{{ usual.setup }}"
  validator: >-
    {% if setup_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

start_command:
  type: str
  help: Which command starts it? Leave this empty for a library.
  ask: false
  default: "{{ usual.start | default('') }}"
  validator: >-
    {% if start_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

test_command:
  type: str
  help: Which command runs its tests? Leave this empty if it has none yet.
  default: "{{ usual.test }}"
  validator: >-
    {% if test_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

default_branch:
  type: str
  help: Which branch do pull requests merge into?
  ask: false
  default: >-
    {% set heads = (top ~ '/.git/logs/refs/heads/ma*') | fileglob | map('basename') | list %}
    {{- 'master' if 'master' in heads and 'main' not in heads else 'main' }}
  validator: >-
    {% if default_branch | regex_search('^$|^[-./]|[\\s~^:?*\\[\\\\]|[.][.]|@[{]|//|([./]|[.]lock)$') is not none %}
    Git does not allow that as the name of a branch.{% endif %}

ci:
  type: str
  help: Where do pull requests get checked?
  choices: [github, gitlab, none]
  default: "{{ 'gitlab' if '.gitlab-ci.yml' in found else 'github' }}"

bootstrap_job:
  type: bool
  help: Besides the gate, add a CI job that sets up and tests a fresh checkout?
  # Only a team with CI of its own may want to do without.
  ask: >-
    {{ ci == 'gitlab' and '.gitlab-ci.yml' in found
    or ci == 'github' and (top ~ '/.github/workflows/*') | fileglob | map('basename')
    | reject('in', ['warmstart.yml', 'warmstart-gate.yml']) | list != [] }}
  default: true

seeds_toolchain:
  type: bool
  when: false
  default: >-
    {% from 'copier-template/{# shared #}/toolchain.jinja' import tool with context -%}
    {{ ci != 'none' and bootstrap_job if tool else (top ~ '/.warmstart/toolchain.sh') | fileglob != [] }}

comment:
  type: bool
  help: On GitHub, also put the gate's report in a comment on each pull request?
  ask: false
  default: false
  validator: >-
    {% if comment and ci != 'github' %}
    The gate can comment only on GitHub, and `ci` is {{ ci }}. Give -d comment=false.{% endif %}

agents:
  type: str
  help: Which coding agents should be briefed automatically?
  multiselect: true
  choices: [claude, codex, gemini, cursor, opencode, kilo, qwen, pi, copilot]
  # Those whose files the project has. Beside Claude Code's own, an AGENTS.md is there for Codex.
  default: |
    {% set signs = {
      'claude': 'CLAUDE.md .claude/* .claude/*/* .claude/*/*/*',
      'codex': '.codex/* .codex/*/*',
      'gemini': 'GEMINI.md .gemini/* .gemini/*/*',
      'cursor': '.cursorrules .cursor/* .cursor/*/*',
      'opencode': 'opencode.json* .opencode/* .opencode/*/*',
      'kilo': 'kilo.json* .kilo*/* .kilo*/*/*',
      'qwen': 'QWEN.md .qwen/* .qwen/*/*',
      'pi': '.pi/* .pi/*/*',
      'copilot': '.github/copilot-instructions.md .github/instructions/* .github/agents/* .github/hooks/*',
    } %}
    {% set shown %}{% for name, globs in signs.items() %}
    {% for glob in globs.split() if (top ~ '/' ~ glob) | fileglob %} {{ name }}{% endfor %}
    {% endfor %}{% endset %}
    {% set shown = shown.split() | unique | list %}
    {% set is_usual = not shown or shown == ['claude'] and 'AGENTS.md' in found %}
    {{ (['claude', 'codex'] if is_usual else shown) | to_json }}

mcp:
  type: bool
  help: Give them the logbook as MCP tools too?
  ask: false
  default: false

memory:
  type: bool
  help: Keep a knowledge graph in the repository, through the MCP memory server?
  ask: false
  default: false

# Where the logbook is kept. `warmstart init` passes the paths that a project already uses.
# A site that is built from `docs/` would publish handoffs, or fail on them.
paths:
  type: yaml
  when: false
  default: |
    {% set site_files %}{% include 'hooks/warmstart/scaffold/site_files.txt' %}{% endset %}
    {% set has_site %}{% for name in site_files.split() if (top ~ '/' ~ name) | fileglob %}yes{% endfor %}{% endset %}
    agents: AGENTS.md
    progress: PROGRESS.md
    decisions: DECISIONS.md
    handoffs: {{ '.handoffs' if has_site and not (top ~ '/docs/handoffs/*') | fileglob else 'docs/handoffs' }}

memory_path:
  type: str
  when: false
  default: >-
    {% set docs = paths.handoffs | regex_search('(?i)^docs/') or 'docs/' -%}
    {{ paths.memory | default('') or ('.memory.jsonl' if paths.handoffs == '.handoffs' else docs ~ 'memory.jsonl') }}

foreign_init:
  type: bool
  when: false
  default: "{{ 'init.sh' in found }}"
