import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.checks.stale_command import targets_in_markdown


def needs(text):
    return [(target.folder, target.name) for target in targets_in_markdown(text)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("CI=1 make fmt lint V=1 >out.log 2>&1", [("", "fmt"), ("", "lint")]),
        ("make -C sub lint; make test", [("sub", "lint"), ("", "test")]),
        ("(cd web && npm test); yarn build", [("web", "test"), ("", "build")]),
        ("npm --prefix web run lint -- --fix", [("web", "lint")]),
        ('make \\\n lint; cd "$OUT"; make all', [("", "lint")]),
        ("if ! bash -e ci/run.sh; then exec ./fail; fi", [("", "ci/run.sh"), ("", "./fail")]),
        ("uv run tools/gen.py && uv run python x.py", [("", "tools/gen.py"), ("", "x.py")]),
        ("cat <<'EOF'\nmake love\nEOF\nmake lint", [("", "lint")]),
        ("# make lint\necho 'then\nmake lint' \"; npm test\"", []),
        ("npm install; npm ci; yarn add x; pnpm audit; bun test; npx jest", []),
        ("npm run lint -w web; pnpm -r test; pnpm --filter web build; yarn workspace a test", []),
        ("npm run lint --if-present; make -f other.mk lint; make $GOAL; make out/a.o", []),
        ("python -m pytest; sh -c 'a.sh'; /bin/x.sh a; ../x.sh a; $HOME/x.sh a", []),
    ],
)  # fmt: skip
def test_what_a_code_block_needs(script, expected):
    assert needs(f"```sh\n{script}\n```") == expected


def test_code_spans_and_shell_blocks_are_read_with_their_lines():
    text = (
        "Test with\n`make test`.\n\n| a | b |\n|---|---|\n| Lint | `npm run lint` |\n\n"
        "- Then:\n  ```console\n  $ cd web\n  $ ./build.sh  # slow\n  ```\n\n```js\nmake x\n```\n"
    )
    found = [(target.line, target.files[-1]) for target in targets_in_markdown(text)]
    assert found == [(2, "Makefile"), (6, "package.json"), (11, "web/build.sh")]


@pytest.mark.parametrize(
    "text",
    [
        "Always make sure that you make tests pass.",
        "<!-- `make lint` -->",
        "`make <target>`, `npm run test:<name>`, `npm run test:*`, `make TARGET`, `src/app.py`",
        "Test `./...` and `./web/`.",
    ],
)
def test_prose_and_patterns_need_nothing(text):
    assert needs(text) == []


WORDS = ["make ", "npm ", "run ", "cd ", "uv ", "sh ", "-C ", "./a", "<<", "$(", "```", "x", "}"]


@given(st.lists(st.sampled_from([*WORDS, *"\n\r ;&()'\"`\\#"])).map("".join))
def test_any_text_is_read_and_every_line_is_in_it(text):
    for target in targets_in_markdown(text):
        assert 1 <= target.line <= len(text.splitlines())
