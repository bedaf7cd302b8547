import random
import string

import pytest

from warmstart.text.sanitize import without_random_words

ALPHANUMERIC = string.ascii_letters + string.digits
KEY = "q7Zk2Vx9Lm4Rt8Wn3Bc6"


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        ("0123456789abcdef", 16),
        ("0123456789ABCDEF", 32),
        (string.digits, 16),
        (ALPHANUMERIC, 16),
        (ALPHANUMERIC + "+/", 40),
        (ALPHANUMERIC + "-_", 22),
        (ALPHANUMERIC + "!@#$%^&*", 20),
        (string.ascii_uppercase + "234567", 16),
        (string.ascii_letters, 20),
        (string.ascii_lowercase, 24),
    ],
)
def test_at_most_one_random_key_in_a_hundred_leaves_six_characters(alphabet, length):
    generator = random.Random(length)
    keys = ["".join(generator.choices(alphabet, k=length)) for _ in range(500)]
    results = {key: without_random_words(f"use {key} now") for key in keys}
    leaked = [key for key in keys if any(key[i : i + 6] in results[key] for i in range(length - 5))]
    assert len(leaked) <= 5


@pytest.mark.parametrize(
    "key",
    [
        KEY,
        "9204d40b-2e0a-447a-b682-d21e4689a075",
        "X7K2P-9QW3M-BHT4R-6YJ8D",
        "a1b2c3d4.e5f6a7b8:9c0d1e2f",
        "4929-1837-5520-6614",
        "acme_live_" + KEY,
        "the_very_long_name_of_a_service_with_" + KEY,
        "eyJhbGciOiJub25lIn0.c3ViOjQyOTE3.Zk2Vx9Lm4Rt8",
        "t#9Lq!x2$Vm8&zR4",
        "q7Zk2Vx9Lm\u200b4Rt8Wn3Bc6",
        "q7Zk2Vx9\xadLm4Rt8\u2060Wn3Bc6",
    ],
)
@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "try `{}`, then stop.",
        "staging={}",
        '{{"value":"{}"}}',
        "https://example.com/hooks/{}/status",
        "/home/someone/{}/settings.toml",
        "请用{}登录",
    ],
)
def test_a_key_is_redacted_wherever_it_stands(key, template):
    assert without_random_words(template.format(key)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "AbstractSingletonProxyFactoryBean",
        "XMLHttpRequestEventTarget",
        "tests/test_gate.py::test_a_merge_is_not_blamed_for_what_it_brings_in",
        "MAX_RECORDS_TO_DETECT=1000",
        "src/components/StatusBadge.jsx:120",
        r"C:\Users\someone\project\main.py",
        "https://github.com/pre-commit/pre-commit/issues/1234",
        "https://example.com/project/commit/cd0f916a3b2c",
        "cd0f916..3397eb7",
        "3c9e1a7:src/app.py",
        "v1.12.3-beta.4+build.567",
        "2026-07-17T04:21:27.816Z",
        "192.168.100.200:8080",
        "20260611043830_create_users.sql",
        "2026-08-21-jwt-v2-k3x9",
        "handoffs/2026-08-21-7q2z.md",
        "Donaudampfschifffahrtsgesellschaft lentokonesuihkuturbiinimoottori",
        "достопримечательности 请把解析器改成流式读取然后再运行全部测试",
        "================================",
    ],
)
def test_ordinary_long_words_are_kept(text):
    assert without_random_words(text) == text


def test_a_short_password_with_a_label_is_redacted_too():
    assert without_random_words("DB_PASSWORD=tiger42x") == "DB_PASSWORD=[redacted]"
