from pathlib import Path

import pytest

from warmstart.evidence import log
from warmstart.evidence.log import decode_output, read_blocks
from warmstart.evidence.runners.parse import parse_test_output

OUTPUTS = Path(__file__).parent / "outputs"
NONE, ONE = (0, 0, 0), (1, 0, 0)
PYTEST = [
    "test_cart.py::test_parses[1 - 2]",
    "test_cart.py::TestTotal::test_rounds",
    "test_cart.py::test_saves",
]
JEST, VITEST = "cart.test.js › cart › rounds", "cart.test.js > cart > rounds"
MAVEN = ["rounds(shop.CartTest)", "saves(shop.CartTest)"]
MOCHA = ["stands alone", "Cart total rounds half up", 'Cart db "before all" hook for "saves"']
GRADLE = ["CartTest > rounds", "CartTest > saves"]

# (passed, failed, skipped), or None where the output does not say; then the failing tests.
REAL = {
    "bun-bail": [None, "math > subtracts"],
    "bun-colour": [(2, 1, 2), "math > subtracts"],
    "bun-fail": [(2, 1, 2), "math > subtracts"],
    "bun-pass": [(3, 0, 2)],
    "bun-workspaces-pass": [(6, 0, 4)],
    "deno-fail": [(2, 1, 1), "subtracts"],
    "deno-pass": [ONE],
    "cargo-broken": [None],
    "cargo-colour": [(1, 1, 1), "tests::rounds"],
    "cargo-fail": [(2, 2, 1), "tests::rounds", "cart/src/lib.rs - total (line 1)"],
    "cargo-none": [NONE],
    "cargo-pass": [ONE],
    "dotnet-fail": [(2, 1, 1), "Shop.CartTests.Rounds(n:2)"],
    "dotnet-none": [NONE],
    "dotnet-normal": [(2, 1, 1), "Shop.CartTests.Rounds"],
    "dotnet-pass": [(1, 0, 1)],
    "dotnet-skipped": [(0, 0, 1)],
    "go-broken": [(1, 1, 0), "example.com/shop/broken"],
    "go-fail": [None, "TestTotal/rounds_up"],
    "go-none": [NONE],
    "go-none-cover": [NONE],
    "go-pass": [None],
    "go-unmatched": [NONE],
    "go-verbose": [(2, 1, 1), "TestTotal/rounds_up"],
    "gradle-events": [(2, 2, 1), *GRADLE],
    "gradle-fail": [(1, 2, 1), *GRADLE],
    "gradle-modules": [None, *GRADLE],
    "gradle-none": [NONE],
    "gradle-pass": [None],
    "jest-broken": [(1, 1, 0), "broken.test.js"],
    "jest-colour": [(2, 1, 2), JEST],
    "jest-fail": [(3, 1, 2), JEST],
    "jest-none": [NONE],
    "jest-pass": [ONE],
    "maven-broken": [None],
    "maven-colour": [(1, 2, 1), *MAVEN],
    "maven-fail": [(2, 2, 1), *MAVEN],
    "maven-none": [NONE],
    "maven-skipped": [NONE],
    "minitest-fail": [(2, 2, 1), "CartTest#test_saves", "CartTest#test_rounds"],
    "minitest-none": [NONE],
    "minitest-pass": [ONE],
    "mocha-colour": [(3, 3, 1), *MOCHA],
    "mocha-fail": [(3, 3, 1), *MOCHA],
    "mocha-none": [NONE],
    "mocha-pass": [(2, 0, 0)],
    "nextest-fail": [(1, 1, 1), "app::rounds"],
    "nextest-pass": [(3, 0, 1)],
    "node-broken": [(0, 1, 0), "broken.js"],
    "node-none": [NONE],
    "node-pass": [ONE],
    "node-spec": [(2, 1, 2), "rounds"],
    "node-spec20": [(2, 1, 2), "rounds"],
    "node-tap": [(2, 1, 2), "rounds"],
    "phpunit-fail": [(3, 2, 2), "CartTest::testSaves", "CartTest::testRounds"],
    "phpunit-none": [NONE],
    "phpunit-pass": [(2, 0, 0)],
    "phpunit-skipped": [(1, 0, 1)],
    "pytest-broken": [(0, 1, 0), "broken/test_broken.py"],
    "pytest-colour": [(3, 3, 2), *PYTEST],
    "pytest-fail": [(3, 3, 2), *PYTEST],
    "pytest-none": [NONE],
    "pytest-pass": [(1, 0, 1)],
    "pytest-skipped": [(0, 0, 1)],
    "pytest-subtests": [(1, 2, 0), "sub/test_sub.py::test_sizes"],
    "rspec-broken": [(0, 1, 0), "./broken_spec.rb"],
    "rspec-fail": [(2, 1, 1), "./spec/cart_spec.rb:4 # Cart rounds"],
    "rspec-none": [NONE],
    "rspec-pass": [ONE],
    "tap-bail": [(1, 1, 0), "Bail out! no database"],
    "tap-bats": [(1, 1, 1), "rounds"],
    "tap-perl": [(1, 1, 2), "rounds"],
    "tap-prove": [(4, 1, 0), "t/cart.t"],
    "tap-prove-pass": [ONE],
    "tap-prove-verbose": [(4, 1, 0), "rounds", "t/cart.t"],
    "tap-short": [(1, 2, 0)],
    "tap-tape": [(1, 1, 1), "rounds"],
    "unittest-fail": [(2, 2, 2), "test_cart.Cart.test_saves", "test_cart.Cart.test_rounds"],
    "unittest-fixture": [(1, 1, 0), "test_db.Db.setUpClass"],
    "unittest-none": [NONE],
    "unittest-pass": [(1, 0, 1)],
    "unittest-subtests": [(1, 1, 0), "test_sub.Sizes.test_sizes"],
    "vitest-broken": [(1, 1, 0), "broken.test.js"],
    "vitest-colour": [(2, 1, 2), VITEST],
    "vitest-fail": [(3, 1, 2), VITEST],
    "vitest-none": [NONE],
    "vitest-pass": [ONE],
    "vitest-projects": [(1, 1, 1), "unit  unit/a.test.ts"],
    "vitest-projects-verbose": [(1, 1, 1), "unit  unit/a.test.ts"],
    "workspace-npm": [(3, 1, 2), VITEST],
    "workspace-pnpm": [(3, 1, 2), VITEST],
    "workspace-turbo": [(3, 1, 2), VITEST],
}

# Formats for which no runner was at hand.
TYPED = {
    "surefire 3": (
        "[ERROR] shop.CartTest.rounds -- Time elapsed: 0.01 s <<< FAILURE!\n"
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Flakes: 1\n",
        [(2, 1, 0), "shop.CartTest.rounds"],
    ),
    "testing platform": (
        "failed Rounds (12ms)\nTest run summary: Failed!\n  total: 3\n  failed: 1\n"
        "  succeeded: 2\n  skipped: 0\n  duration: 1s\nfailed: 9\n",
        [(2, 1, 0), "Rounds"],
    ),
    "unittest 3.12": ("Ran 0 tests in 0.000s\n\nNO TESTS RAN\n", [NONE]),
    "init.sh": ("no tests yet\n", [NONE]),
}


def read(data):
    results = parse_test_output([decode_output(data)])
    return [results.counts, *results.failing]


def output(name):
    return (OUTPUTS / f"{name}.txt").read_bytes()


@pytest.mark.parametrize("name", sorted(path.stem for path in OUTPUTS.glob("*.txt")))
def test_real_output(name, monkeypatch):
    if not name.startswith(("mocha", "minitest")):  # whose names span lines
        monkeypatch.setattr(
            log, "BLOCK_BYTES", 97
        )  # so that lines, colours and characters are split
    results = parse_test_output(read_blocks(OUTPUTS / f"{name}.txt"))
    assert [results.counts, *results.failing] == REAL[name]
    assert read(output(name).replace(b"\n", b"\r\n")) == REAL[name]


@pytest.mark.parametrize(("text", "expected"), TYPED.values(), ids=TYPED)
def test_typed_output(text, expected):
    assert read(text.encode()) == expected


def test_every_runner_in_one_run_adds_up():
    names = [name for name, (counts, *_) in REAL.items() if counts and "gradle" not in name]
    names = [name for name in names if not name.startswith("tap-")] + ["tap-tape", "tap-perl"]
    total = tuple(map(sum, zip(*(REAL[name][0] for name in names), strict=True)))
    assert read(b"".join(map(output, names)))[0] == total


def test_a_partial_count_is_no_count():
    assert read(output("pytest-pass") + output("go-pass")) == [None]


@pytest.mark.parametrize(
    "text",
    ["ok\nok 200\nnot ok\n", "1..10\n", "OK\n", "FAIL build\n● service\n", "5 passed inspection\n",
     "a > b FAILED\n", "Passed: 3\n", "# pass 3\n", "2 examples, 0 failures\n",
     "  2 failing\n  1) Do this:\n"],
)  # fmt: skip
def test_chatter_is_not_a_result(text):
    assert read(text.encode()) == [None]


def test_names_are_bounded_and_counts_are_not():
    counts, *names = read(b"".join(b"not ok %d - t%d\n" % (n, n) for n in range(1, 1001)))
    assert (counts.failed, len(names)) == (1000, 50)
