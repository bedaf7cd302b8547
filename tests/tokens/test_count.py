import hashlib
import random
import runpy
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from support.source import ROOT
from warmstart.tokens import o200k
from warmstart.tokens.count import TokenCounter, count_tokens, exceeds_tokens
from warmstart.tokens.o200k import Vocabulary

PROSE = [
    "The parser's tests DON'T pass: 41 passed, 1 failed (src/api/users.py:120).\r\n\r\n",
    "    def list_users(cursor):\n\t\treturn []  # <|endoftext|>\n//\n",
    "Größere Änderungen müssen geprüft werden. Tiếng Việt có dấu. İstanbul'da çalışıyor.",
    "Следующий шаг: исправить пагинацию. Η επόμενη δοκιμή αποτυγχάνει.",
    "下一步：修复分页接口的空页面错误。テストはまだ失敗しています。다음 단계를 진행합니다.",
    "الخطوة التالية هي إصلاح الاختبار. השלב הבא הוא לתקן את הבדיקה.",
    "अगला कदम परीक्षण ठीक करना है। ขั้นตอนต่อไปคือแก้ไขการทดสอบ அடுத்த படி ქართული",
    "👩\u200d👩\u200d👧 ✅ ┌───┐ \u00a0\u3000 \x1c \x85 \x00 \udc80 \ud83d\ude00 \U0010ffff",
    " " * 200 + "=" * 200 + "\n" * 40,
]
EXCERPTS = st.builds(
    lambda text, start, length: text[start : start + length],
    st.sampled_from(PROSE), st.integers(0, 60), st.integers(1, 400),
)  # fmt: skip
TEXTS = st.lists(EXCERPTS | st.text(max_size=8) | st.text(" \n\t/.'s1")).map("".join)
WORDS = st.lists(
    st.sampled_from([" the", " Parser", " xqzzv", " don", "'t", "é", " ", "\n", ".", ")", "s", "A"])
).map("".join)


@pytest.fixture(scope="module")
def ranks():
    return Vocabulary().all_ranks()


@pytest.fixture(scope="module")
def official(ranks):
    """tiktoken's own definition of the encoding, with the download left out."""
    asked = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            openai_public, "load_tiktoken_bpe", lambda _, **given: asked.update(given) or ranks
        )
        return openai_public.o200k_base(), asked["expected_hash"]


@pytest.fixture(scope="module")
def full_count(official):
    encoding = tiktoken.Encoding(**official[0])
    return lambda text: len(encoding.encode_ordinary(text))


def test_the_packaged_vocabulary_is_the_published_one(ranks, official):
    definition, expected_hash = official
    lines = (
        b"%b %d\n" % (b64encode(token), ranks[token]) for token in sorted(ranks, key=ranks.get)
    )
    published = b"".join(lines)
    assert hashlib.sha256(published).hexdigest() == expected_hash
    pack = runpy.run_path(ROOT / "scripts/pack_vocabulary.py")["pack"]
    assert pack(published) == Path(o200k.PATH).read_bytes()
    assert definition["pat_str"] == o200k.PATTERN
    assert max(map(len, ranks)) == o200k.MAX_TOKEN_BYTES


@given(TEXTS)
def test_the_count_equals_the_full_encodings(full_count, text):
    assert count_tokens(text) == full_count(text)


def test_the_count_is_right_for_tokens_from_all_over_the_vocabulary(ranks, full_count):
    tokens = sorted(ranks)
    for seed in range(10):
        text = b"".join(random.Random(seed).sample(tokens, 500)).decode(errors="ignore")
        assert count_tokens(text) == full_count(text)


@settings(max_examples=40)
@given(TEXTS, st.lists(TEXTS, max_size=3), st.integers(0, 50))
def test_a_counter_is_exact_for_parts_and_for_strangers(full_count, whole, others, cut):
    counter = TokenCounter(whole)
    for text in [whole[cut:], *others, whole[:cut]]:
        assert counter.count(text) == full_count(text)


@settings(max_examples=40)
@given(TEXTS | st.text("a ") | WORDS)
def test_exceeds_turns_at_the_count(full_count, text):
    assert exceeds_tokens(text, full_count(text) - 1)
    assert not exceeds_tokens(text, full_count(text))


def test_a_long_run_of_one_character_is_exact(full_count):
    assert count_tokens("a" * 70_000) == full_count("a" * 70_000)


def test_a_million_blanks_do_not_crash(full_count):
    assert count_tokens("\t" * 2**20 + "x") == pytest.approx(
        full_count("\t" * 2**10) * 2**10, abs=2
    )


def test_a_clear_case_does_not_import_tiktoken():
    script = (
        "import sys; from warmstart.tokens.count import exceeds_tokens;"
        "print(exceeds_tokens('short', 5), exceeds_tokens(' word' * 6, 5),"
        "      exceeds_tokens(' word' * 6 + '.', 7), 'tiktoken' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "False True False False\n"


def test_a_big_endian_machine_reads_the_same_ranks(monkeypatch):
    expected = Vocabulary().prefix_ranks([b" pagination"])
    monkeypatch.setattr(sys, "byteorder", "big")
    assert Vocabulary().prefix_ranks([b" pagination"]) == expected
