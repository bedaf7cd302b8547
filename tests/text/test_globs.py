import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from warmstart.errors import WarmstartError
from warmstart.text.globs import any_path_matches, path_matches

PATHS = ["a.md", "src/a.md", "src/a.py", "src/api/v1/a.py", "docs/a.py", "src/docs/a.py", "x/src"]


@pytest.mark.parametrize(
    "pattern",
    [
        "*.md",
        "/*.md",
        "src",
        "src/",
        "/docs/",
        "src/*.py",
        "src/**",
        "**/v1",
        "src/**/a.py",
        "a.??",
    ],
)
def test_a_pattern_means_what_it_means_to_git(blank, pattern):
    blank.write({**dict.fromkeys(PATHS, ""), ".git/info/exclude": pattern})
    ignored = blank.git("ls-files", "--others", "--ignored", "--exclude-standard").splitlines()
    assert sorted(path for path in PATHS if path_matches([pattern], path)) == ignored


def test_the_last_match_wins():
    assert not path_matches(["*.md", "!prompts/"], "prompts/a.md")
    assert path_matches(["!prompts/", "*.md"], "prompts/a.md")


def test_a_name_with_brackets_matches_itself():
    assert path_matches(["pages/[id].tsx"], "pages/[id].tsx")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("src/*.{md,py}", ["src/a.md", "src/a.py"]),
        ("/{docs,src/api}/**", ["src/api/v1/a.py", "docs/a.py"]),
        ("src/{api/{v1,v2}, docs}/*", ["src/api/v1/a.py", "src/docs/a.py"]),
        ("/{src}/**", []),
    ],
)
def test_braces_match_any_of_their_choices(pattern, expected):
    assert [path for path in PATHS if any_path_matches([pattern], [path])] == expected


def test_a_name_with_braces_matches_itself():
    assert path_matches(["{a,b}/**"], "{a,b}/c")
    assert path_matches(["{{name}}/**"], "{{name}}/c")


def test_too_many_choices_are_refused():
    with pytest.raises(WarmstartError, match="more than 1000 patterns"):
        path_matches(["{a,b}" * 30], "a")


def test_a_leading_dot_names_the_top_folder():
    assert path_matches(["./gen.py"], "gen.py")
    assert not path_matches(["./gen.py"], "src/gen.py")


def test_many_stars_end_in_an_answer():
    assert not path_matches(["*a" * 40 + "b"], "a" * 200)


NAMES = ["a", "b", "ab", "a.b", "B1", "é", "-", "]", "^", "!a", "#a", "a ", "*"]
TREE = [
    *(f"{folder}{name}" for folder in ("", "a/", "b/", "ab/", "a/b/") for name in NAMES),
    "a/a/a/a", "b/a/b/a.b",
]  # fmt: skip
PIECES = [
    "a", "b", ".b", "é", "*", "*", "?", "-", "!", "#", " ", "\\ ", "\\*", "\\!", "\\#", "\\a",
    "[ab]", "[^a]", "[!a]", "[a-c]", "[b-a]", "[]a]", "[a-]", "[a^]", "[\\]]", "[^/]", "[a", "[]",
    "[[:upper:]]", "[![:alpha:]]", "[[:digit:]a]", "[[:nothing:]a]",
]  # fmt: skip
SEGMENTS = st.sampled_from(["a", "b", "*", "**", "***"]) | (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3)
    .map("".join)
    .filter(lambda segment: "**" not in segment)  # versions of git differ on `a**/b`
)
PATTERNS = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "", "/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " ", "\\"]),
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PATTERNS.filter(lambda text: text[0] != "!"), min_size=1, max_size=2))
def test_generated_patterns_agree_with_git_check_ignore(blank, patterns):
    blank.write({".git/info/exclude": "\n".join(patterns) + "\n"})
    result = blank.run("git", "check-ignore", "--stdin", "-z", input="\0".join(TREE))
    assert [path for path in TREE if path_matches(patterns, path)] == result.out.split("\0")[:-1]
