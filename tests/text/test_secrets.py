import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.secrets import GITHUB_TOKEN, PRIVATE_KEY, armour, noise
from warmstart.text.secrets import TOKEN_FORMATS, find_secrets, redact

HEX = "0123456789abcdef"
CAPITALS = string.ascii_uppercase + "234567"
PASSWORD = "Tr0ub4" + "dor!3"
TOKENS = {
    "a private key": PRIVATE_KEY,
    "an age key": "AGE-SECRET-KEY-1" + noise(58, CAPITALS),
    "an AWS access key": "AKIA" + noise(16, CAPITALS),
    "a GitHub token": GITHUB_TOKEN,
    "a GitLab token": "glpat-" + noise(20),
    "a model provider's key": "sk-" + "ant-api03-" + noise(93) + "AA",
    "a Groq key": "gsk_" + noise(52),
    "an xAI key": "xai-" + noise(80),
    "a Hugging Face token": "hf_" + noise(34),
    "a Google API key": "AIza" + noise(35),
    "a Google OAuth credential": "GOCSPX-" + noise(28),
    "a Slack token": "xoxb-" + "2745193386-2745193387-" + noise(24),
    "a Stripe key": "sk_" + "live_" + noise(24),
    "a SendGrid key": "SG." + noise(22) + "." + noise(43),
    "an npm token": "npm_" + noise(36),
    "a PyPI token": "pypi-" + "AgE" + noise(70),
    "a Docker token": "dckr_pat_" + noise(27),
    "a DigitalOcean token": "dop_v1_" + noise(64, HEX),
    "a Shopify token": "shpat_" + noise(32, HEX),
    "a Vault token": "hvs." + noise(24),
    "a Telegram bot token": "274519338:AA" + noise(33),
    "a service's API key": "sb_" + "secret_" + noise(31),
    "a JSON Web Token": f"eyJ{noise(17)}.eyJ{noise(40)}.{noise(43)}",
}
WEBHOOKS = {
    "a Slack webhook": ("https://hooks.slack.com/services/", "T4K2M9QRS/B7L1N3PTU/" + noise(24)),
    "a Discord webhook": ("https://discord.com/api/webhooks/", "27451933862745193/" + noise(68)),
}


def test_every_shape_has_a_case():
    assert {shape.kind for shape in TOKEN_FORMATS} == {*TOKENS, *WEBHOOKS}


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("text", ["{}", "Use `{}`.", "密钥{}已更新", "VALUE={} make", "TOKEN={}"])
def test_a_known_shape_is_found_and_blanked_whole(kind, text):
    assert [secret.kind for secret in find_secrets(text.format(TOKENS[kind]))] == [kind]
    assert redact(text.format(TOKENS[kind])) == text.format("[redacted]")


@pytest.mark.parametrize("kind", WEBHOOKS)
def test_a_webhook_keeps_its_host(kind):
    address, secret = WEBHOOKS[kind]
    assert redact(address + secret) == address + "[redacted]"


@pytest.mark.parametrize("newline", ["\r\n", " ", "\\n", "\n> ", "\n    "])
def test_a_private_key_is_blanked_however_its_lines_are_joined(newline):
    assert redact(f"a {PRIVATE_KEY.replace(chr(10), newline)} b") == "a [redacted] b"


def test_a_private_key_that_is_cut_short_takes_no_prose_with_it():
    assert redact(f"{armour('BEGIN')}\n{noise(64)}\n\n## Next") == "[redacted]\n\n## Next"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("postgres://app:{}@db.internal/app", PASSWORD),
        ("mysql://root:{}@db.internal", "SuperSecret" + "123"),
        ("redis://:{}@cache:6379", "walrus" + "piano"),
        ("https://ci:{}@git.internal/x.git", "p@ss" + "w0rd9Zq"),
        ("DB_PASSWORD={} ./init.sh", "hunter" + "2"),
        ("PGPASSWORD={} psql", "walrus" + "piano"),
        ('password = "{}"', "walrus" + "piano"),
        ("**Password:** `{}`", PASSWORD),
        ("The password: {}.", PASSWORD),
        ('{{"password": "{}"}}', PASSWORD),
        ("mysql --password={} app", PASSWORD),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("AWS_SECRET_ACCESS_KEY={}", "/" + noise(39)),
        ("jwt_secret: {}", noise(64, HEX)),
        ("GITEA_TOKEN: {}", noise(40, HEX)),
        ("authorization: bearer {}", noise(30)),
        ("API_KEY={}", noise(40, HEX)),
        ("api_key: {}", noise(32, HEX)),
        ("https://api.internal/?token={}&page=2", noise(24)),
        ("OPENAI_KEY={}", noise(30)),
        ("SECRET_KEY_BASE={}", noise(64, HEX)),
        ("rails_master_key: {}", noise(32, HEX)),
        ("DEPLOY_TOKEN_PROD={}", noise(30)),
        ("DB_PASS={}", "walrus" + "piano"),
        ("SHOP_PASS={}", PASSWORD),
        ("Server=db;Uid=app;Pwd={};", "walrus" + "piano"),
        ("shop login --password {} first", PASSWORD),
        ("shop login --password '{}'", "walrus" + "piano"),
        ("docker login -u ci -p {} registry.internal", PASSWORD),
        ("sshpass -p {} ssh db", PASSWORD),
        ("mysql -u app -p{} shop", "walrus" + "piano"),
        ("curl -s -u app:{} https://shop.internal", PASSWORD),
        ("The password is {} on staging", "Walrus" + "2031"),
        ("shop deploy --token {}", noise(30)),
        ("gh secret set SHOP --body '{}'", noise(30)),
        ("echo -n {} | shop secret put SHOP", noise(30)),
        ("PASS={}", PASSWORD),
        ("DB_PASSWORD_PROD={}", PASSWORD),
        ("Password={};Server=db", "walrus" + "piano"),
        ("wget --password={}", "walrus" + "piano"),
        ("APP_KEY={}", "base64:" + noise(43) + "="),
        ('openaiKey = "{}"', noise(30)),
        ("https://blob.internal/a?sv=1&sig={}", noise(30)),
        ("The API key is {}.", noise(30)),
        ("curl -u {}: https://shop.internal", noise(30)),
        ("git clone https://{}@git.internal/x.git", noise(40, HEX)),
        ("https://{}:x-oauth-basic@git.internal/x.git", noise(30)),
        ("ENV SHOP_API_KEY {}", noise(30)),
        ("ENV DB_PASSWORD {}", PASSWORD),
        ("HOST_API_KEY={}", "-".join(noise(length, HEX) for length in (8, 4, 4, 4, 12))),
        ("curl -H 'Authorization: Bearer {}'", noise(30)),
        ("| `SHOP_API_KEY`           |             `{}` | staging |", noise(30)),
        ("| **Password** | {} |", PASSWORD),
        (
            "| Service | API key | Owner |\r\n|---|---|---|\r\n| shop || ops |\r\n|mail|{}|ops|",
            noise(30),
        ),
    ],
)
def test_a_value_is_told_by_its_place(text, value):
    assert redact(text.format(value)) == text.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed the leaked token: " + noise(40, HEX),
        "token: 3f2b8c1e-9a4d-4e7f-b1c2-5d6e7f8a9b0c",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "OPENAI_API_KEY=sk-" + "your-key-goes-here-1234567890",
        "task-2026-12-25-pagination-of-the-user-list",
        "sk-learn-pipeline-for-the-ranking-model",
        f"The file opens with `{armour('BEGIN')}` and is never committed.",
        "postgres://postgres:postgres@localhost/app",
        "postgres://user:password@host/db, amqp://app:${RABBIT_PASSWORD}@queue",
        "ssh://git@host:22/x.git and http://localhost:3000/@me",
        "PASSWORD=changeme SECRET=<your secret> TOKEN=$GITHUB_TOKEN",
        "POSTGRES_PASSWORD=mysecretpassword ADMIN_PASSWORD=Password123",
        "Password: required, password: argon2id, password: 12-character minimum",
        "password = request.form.password1; password=new_password",
        'password = os.environ["DB_PASSWORD"]',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "token: CancellationTokenSource2, secret: projects/app/secrets/signing-v2",
        "private_key: ~/.ssh/id_ed25519_deploy2026",
        "TLS_KEY=/etc/ssl/k8s1prod2eu3",
        "Reset password: src/auth/reset2fa.py",
        "test_password: AssertionError, ALL_PASS=true",
        f"{armour('BEGIN')}\n{noise(64)}\n...\n{armour('END')}",
        "postgres://shop:shop_password@db/shop",
        "Bearer authentication/authorization",
        "test_change_password: expected200, a.py::test_password: Timeout30s",
        "Forgot password: iOS17Safari. PASS: test_v2beta1, PASS=forward, OLDPWD=elsewhere",
        "SMTP_PASSWORD=missing, and mysql has a -performance flag",
        "test_reset_password: sqlite3.OperationalError on CI",
        "test_password: psycopg2.errors.UniqueViolation, test_pwd: Http404Error",
        "Forgot password: OAuth2-only accounts get no mail",
        "Reset password: Keycloak2 ignores it. Change password: utf8mb4-encoded",
        "RENDER_PASS=forward LLVM_PASS=mem2reg SECOND_PASS=optimize",
        "REQUIRE_PASSWORD=required SHOW_PASSWORD=onhover DB_PASSWORD=optional",
        "The --password option is gone, and the password is case-sensitive",
        "curl -u user:password, curl -u $USER:$TOKEN, mysql -u app -p shop, mysql --port=3306",
        f"CACHE_KEY={noise(32, HEX)} PUBLIC_KEY={noise(40)} SIGNING_KEY_ID={noise(16, HEX)}",
        "sort_key=created_at_descending, glc_render_pipeline_state_for_the_compositor",
        "echo $SHOP_API_KEY | shop secret put SHOP_API_KEY",
        "| test_reset_password | sqlite3.OperationalError |\n| DB_PASSWORD | required |",
        f"| Token | Commit |\n|---|---|\n| rotated | {noise(40, HEX)} |",
        f"| Name | Secret |\n\n| Name | Build |\n| shop | {noise(30)} |",
        "cat password | sha256sum | cut -c1-8",
        f"https://release-automation@git.internal and https://{noise(32, HEX)}@o1.sentry.io/2",
        "ENV API_KEY $BUILD_API_KEY, and ENV DB_PASSWORD comes from the vault",
    ],
)
def test_these_are_no_secrets(text):
    assert find_secrets(text) == []


PIECES = [*TOKENS.values(), PASSWORD, "password", "TOKEN", "://", "Bearer ", *"=:@ \n\"'`a1"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_redacted_text_raises_no_finding(text):
    assert find_secrets(redact(text)) == []


@pytest.mark.parametrize(
    "piece",
    [
        "eyJ", ".eyJ-", "sk-", "://a:", "://a:@", "token=", "password:a.", armour("BEGIN"),
        "curl ", "echo a|", "_key", "dapi-",
    ],
)  # fmt: skip
def test_hostile_repetition_ends_with_the_secret_after_it_found(piece):
    text = piece * (200_000 // len(piece)) + f"\n- {GITHUB_TOKEN} @"
    assert redact(text).endswith("\n- [redacted] @")
