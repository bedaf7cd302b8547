import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.rules.stale_command import targets_in_markdown, targets_in_script


def certain(targets):
    return [(target.folder, target.name) for target in targets if not target.uncertain]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("CI=1 make -j 4 lint V=1 >out.log 2>&1", [("", "lint")]),
        ("make -C sub lint; make test", [("sub", "lint"), ("", "test")]),
        ("(cd web && npm test); npm run -s build", [("web", "test"), ("", "build")]),
        ("a() {\n cd web\n yarn build\n}\nb() { pnpm a:b; }", [("web", "build"), ("", "a:b")]),
        ("npm --prefix=web run lint -- --fix", [("web", "lint")]),
        ('cd "$OUT"; make all; cd "$(dirname "$0")"; make \\\n lint', [("", "lint")]),
        ("if ! bash -e ci/run.sh; then exec ./fail; fi", [("ci", "ci/run.sh"), ("", "fail")]),
        ("uv run tools/gen.py && uv run python x.py", [("tools", "tools/gen.py"), ("", "x.py")]),
        ("cat <<'EOF'\nmake love\nEOF\nmake lint", [("", "lint")]),
        ("case $1 in\n a) cd web; npm test ;;\n b) make b ;;\nesac", [("web", "test"), ("", "b")]),
        ("# make lint\necho 'then\nmake lint' \"; npm test\"", []),
        ("npm install; npm ci; yarn add x; pnpm audit; pnpm tsc; bun test; npx jest", []),
        ("npm run lint -w web; pnpm -r test; pnpm --filter web build; yarn workspace a test", []),
        ("npm run lint --if-present; make -f other.mk lint; make $GOAL; make out/a.o", []),
        ("python -m pytest; sh -c 'a.sh'; /bin/x.sh a; ../x.sh a; $HOME/x.sh a", []),
        ("[ -x ./local.sh ] && ./local.sh; grep -q '\"lint\"' package.json && npm run lint", []),
    ],
)  # fmt: skip
def test_what_a_script_needs(script, expected):
    assert certain(targets_in_script(script, "init.sh")) == expected


def test_code_spans_and_shell_blocks_are_read_with_their_lines():
    text = (
        "Test with\n`make test`.\n\n| a | b |\n|---|---|\n| Lint | `npm run lint` |\n\n"
        "- Then:\n  ```console\n  $ cd web\n  $ ./build.sh  # slow\n  ```\n\n```js\nmake x\n```\n"
    )
    found = [(target.line, target.name) for target in targets_in_markdown(text)]
    assert found == [(2, "test"), (6, "lint"), (11, "web/build.sh")]


@pytest.mark.parametrize(
    "text",
    [
        "Always make sure that you make tests pass.",
        "```\nmake sure it builds\n```",
        "<!-- `make lint` -->",
        "Never run `npm test`.",
        "There is no `make lint`, and `make fmt` was removed.",
        "Use a target, e.g. `make lint`.",
        "`make <target>`, `npm run test:<name>`, `npm run test:*`, `make TARGET`, `src/app.py`",
        "Test `./...` and `./web/`.",
    ],
)
def test_prose_and_examples_need_nothing_for_certain(text):
    assert certain(targets_in_markdown(text)) == []


WORDS = ["make ", "npm ", "run ", "cd ", "uv ", "sh ", "-C ", "./a", "<<", "$(", "```", "x", "}"]


@given(st.lists(st.sampled_from([*WORDS, *"\n\r ;&()'\"`\\#"])).map("".join))
def test_any_text_is_read_and_every_line_is_in_it(text):
    for target in [*targets_in_script(text, "init.sh"), *targets_in_markdown(text)]:
        assert 1 <= target.line <= len(text.splitlines())
