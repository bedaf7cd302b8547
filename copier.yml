_min_copier_version: "9.18" # older ones ignore `_exclude` on an update
_subdirectory: copier-template
# Renovate looks for this name. The first release, which passes `paths` or `probe` and names no
# answers file, reads only the other.
_answers_file: >-
  {{ ['.warmstart', 'answers.yml'] | join(_copier_conf.sep)
  if 'paths' in _copier_conf.data or 'probe' in _copier_conf.data else '.copier-answers.warmstart.yml' }}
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

_message_after_copy: |
  {% set fresh = 'init.sh' not in found %}
  Next, to wire and install the hooks{{ ', set up and test' if fresh }}:

    cd {{ _copier_conf.dst_path | quote }} && {{ './init.sh' if fresh else '.warmstart/run init' }}

_message_after_update: |
  Next, to move the hooks and the session instructions to this revision:

    .warmstart/run update --rev {{ _commit }}

project_name:
  type: str
  help: What is the project called?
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

# In order of detection: the default is the first stack whose `signs` match a file of the project.
# `warmstart init` reads the manifests, and passes `pip_target`, `start_port` and the like.
# No `setup` changes a lock file that the project has.
# `ready` tests for the manifest, so that a project can choose its stack before it has any code.
stacks:
  type: yaml
  when: false
  default: |
    {% set mvn = './mvnw' if 'mvnw' in found else 'mvn' %}
    {% set gradle = './gradlew' if 'gradlew' in found else 'gradle' %}
    {% set lists = found | select('in', ['requirements.txt', 'requirements-dev.txt', 'requirements-test.txt', 'requirements_dev.txt', 'dev-requirements.txt', 'test-requirements.txt']) | sort | list %}
    {% set package = 'pyproject.toml' in found or 'setup.py' in found or not (lists or found | select('in', ['setup.cfg', 'pytest.ini', 'tox.ini']) | list) %}
    {% set wanted = ['pytest', pip_target | default('-e .' if package else ''), '--group ' ~ pip_group if pip_group is defined else ''] + lists | map('regex_replace', '^', '-r ') | list %}
    python-uv:
      name: Python with uv
      signs: uv[.]lock
      ready: test -e pyproject.toml
      setup: uv sync --all-extras{{ ' --all-packages' if uv_workspace is defined }}{{ ' --frozen' if 'uv.lock' in found }}
      test: uv run pytest
    python-poetry:
      name: Python with Poetry
      signs: poetry[.]lock
      ready: test -e pyproject.toml
      setup: poetry install
      test: poetry run pytest
    rust:
      name: Rust
      signs: Cargo[.]toml
      ready: test -e Cargo.toml
      setup: cargo fetch{{ ' --locked' if 'Cargo.lock' in found }}
      test: cargo test{{ ' --workspace' if cargo_workspace is defined }}
    go:
      name: Go
      signs: go[.]mod
      ready: test -e go.mod
      setup: go mod download
      test: go test -v ./...
    maven:
      name: Java with Maven
      signs: pom[.]xml
      ready: test -e pom.xml
      setup: {{ mvn }} -B -q test-compile
      test: {{ mvn }} -B test
    gradle:
      name: Java with Gradle
      signs: (build|settings)[.]gradle([.]kts)?
      ready: test -e settings.gradle || test -e settings.gradle.kts
      setup: {{ gradle }} testClasses
      test: {{ gradle }} cleanTest test
    php:
      name: PHP with Composer
      signs: composer[.]json
      ready: test -e composer.json
      setup: composer install --no-interaction
      test: vendor/bin/phpunit
    python:
      name: Python with pip
      signs: pyproject[.]toml|setup[.](py|cfg)|(pytest|tox)[.]ini|requirements(-dev|-test)?[.]txt
      ready: test -e pyproject.toml
      setup: |-
        python3 -m venv .venv && echo '*' >.venv/.gitignore &&
    {% if pip_group is defined %}
          .venv/bin/python -m pip install -q 'pip>=25.1' &&
    {% endif %}
          .venv/bin/python -m pip install -q {{ wanted | select | join(' ') }}
      test: .venv/bin/python -m pytest
    ruby:
      name: Ruby with Bundler
      signs: Gemfile
      ready: test -e Gemfile
      setup: {{ 'BUNDLE_FROZEN=true ' if 'Gemfile.lock' in found }}bundle install
      test: bundle exec {{ 'rspec' if '.rspec' in found else 'rake test' }}
    dotnet:
      name: .NET
      signs: .*[.](slnx?|csproj|fsproj|vbproj)
      ready: find . -name '*.*proj' | grep -q .
      setup: dotnet restore --locked-mode
      test: dotnet test
    bun:
      name: Bun
      signs: bun[.]lockb?|bunfig[.]toml
      ready: test -e package.json
      setup: bun install{{ ' --frozen-lockfile' if 'bun.lock' in found or 'bun.lockb' in found }}
      start: bun run start
      test: bun {{ "run --filter '*' test" if workspace_tests is defined else 'run test' if test_script is defined else 'test' }}
    node-pnpm:
      name: Node with pnpm
      signs: pnpm-(lock|workspace)[.]yaml
      ready: test -e package.json
      setup: pnpm install{{ ' --frozen-lockfile' if 'pnpm-lock.yaml' in found }}
      start: pnpm start
      test: pnpm {{ '--recursive ' if workspace_tests is defined }}test
    node-yarn:
      name: Node with Yarn
      signs: yarn[.]lock
      ready: test -e package.json
      setup: yarn install{{ (' --immutable' if '.yarnrc.yml' in found else ' --frozen-lockfile') if 'yarn.lock' in found }}
      start: yarn start
      test: {{ 'yarn test' if workspace_tests is undefined else 'yarn workspaces foreach --all run test' if '.yarnrc.yml' in found else 'npm test --workspaces --if-present' }}
    deno:
      name: Deno
      signs: deno[.]{{ 'lock' if 'package-lock.json' in found else '(jsonc?|lock)' }}
      ready: test -e deno.json || test -e deno.jsonc
      setup: deno install{{ ' --frozen' if 'deno.lock' in found }}
      test: deno {{ 'task test' if test_task is defined or test_script is defined else 'test' }}
    node:
      name: Node with npm
      signs: package[.]json
      ready: test -e package.json
      setup: npm {{ 'ci' if 'package-lock.json' in found or 'npm-shrinkwrap.json' in found else 'install --no-package-lock' }}
      start: npm start
      test: npm test{{ ' --workspaces --if-present' if workspace_tests is defined }}
    make:
      name: Make
      signs: (GNUm|M|m)akefile
      ready: test -e Makefile
      setup: make
      test: make {{ make_target | default('test') }}
    other:
      name: ""
      signs: ""
      setup: ""
      test: ""

detected:
  type: json
  when: false
  default: >-
    [{% for key, each in stacks.items()
    if found | map('regex_search', '^(' ~ each.signs ~ ')$') | select | list %}
    "{{ key }}",{% endfor %} "other"]

stack:
  type: str
  help: Which stack does it use?
  choices: "{{ stacks | list | to_json }}"
  default: "{{ (detected[:-1] | reject('in', without_code | default([])) | list + detected)[0] }}"

# Matches a command that would break its function in init.sh: one that ends in `\`, `&&` or `|`,
# or that is only a comment.
unfinished:
  type: str
  when: false
  default: '(?m)((?<!\\)(\\\\)*\\|&&|[|])\s*\Z|\A(\s*#.*$)+\s*\Z'

setup_command:
  type: str
  help: Which command installs its dependencies? It must be safe to run twice.
  default: "{{ stacks[stack].setup }}"
  validator: >-
    {% if setup_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

start_command:
  type: str
  help: Which command starts it? Leave this empty for a library.
  default: "{{ stacks[stack].start | default('') if start_port is defined }}"
  validator: >-
    {% if start_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

test_command:
  type: str
  help: Which command runs its tests? Leave this empty if it has none yet.
  default: "{{ stacks[stack].test if stack not in untested | default([]) }}"
  validator: >-
    {% if test_command | regex_search(unfinished) is not none %}
    Give a whole command, or none.{% endif %}

default_branch:
  type: str
  help: Which branch do pull requests merge into?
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

agents:
  type: str
  help: Which coding agents should be briefed automatically?
  multiselect: true
  choices: [claude, codex, gemini, cursor, opencode, kilo, qwen, pi, copilot]
  default: [claude, codex]

mcp:
  type: bool
  help: Give them the logbook as MCP tools too?
  default: false

memory:
  type: bool
  help: Keep a knowledge graph in the repository, through the MCP memory server?
  default: false

# The files that make `docs/` the source of a site, which would publish handoffs or fail on them.
# `warmstart init` has the same list.
site_files:
  type: json
  when: false
  default: >-
    [{% for name in [
      'mkdocs.y*ml', 'zensical.toml', 'book.toml', '.gitbook.yaml', 'docusaurus.config.*',
      '*/docusaurus.config.*', 'docs/conf.py', 'docs/_config.y*ml', 'docs/.vitepress/config.*',
      'docs/.vuepress/config.*', 'docs/mkdocs.y*ml', 'docs/book.toml', 'docs/docfx.json',
      'docs/docs.json', 'docs/mint.json', 'docs/myst.yml', 'docs/_quarto.yml', 'docs/index.html',
      'docs/.nojekyll', 'docs/CNAME', 'docs/package.json',
    ] if (top ~ '/' ~ name) | fileglob %}"{{ name }}"{{ ',' if not loop.last }}{% endfor %}]

# Where the logbook is kept. `warmstart init` passes the paths that a project already uses.
paths:
  type: yaml
  when: false
  default: |
    agents: AGENTS.md
    progress: PROGRESS.md
    decisions: DECISIONS.md
    handoffs: {{ '.handoffs' if site_files and not (top ~ '/docs/handoffs/*') | fileglob else 'docs/handoffs' }}

memory_path:
  type: str
  when: false
  default: >-
    {{ paths.memory | default('') or ('.memory.jsonl' if paths.handoffs == '.handoffs' else 'docs/memory.jsonl') }}

foreign_init:
  type: bool
  when: false
  default: "{{ 'init.sh' in found }}"

# The source as git spells it: without Copier's shorthands, a password, or a relative path.
source_url:
  type: str
  when: false
  default: >-
    {% set url = _src_path | regex_replace('^gh:/?', 'https://github.com/')
    | regex_replace('^gl:/?', 'https://gitlab.com/') | regex_replace('^git[+]', '')
    | regex_replace('^(https?://)[^/]*@', '\\1') %}
    {{- url if ':' in url else url | expanduser | realpath }}
