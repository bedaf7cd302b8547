import pytest

from warmstart.text.globs import path_matches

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
