"""Which names and contents count as secrets."""

import pytest

from kettle.cli.picking import pick, write_files
from kettle.parts.secret_files import holds_key, is_secret

from fake_api import KEY
from support import ROOT, kettle, unpack

SECRET_NAMES = """
    .env .ENV.local .env~ #.env# .#.env .env.swp .env.~1~ .env2 prod.env prod.env.bak prod.env.txt
    prod.env.local .prod.env.swp prod.env.2027-01-02 credentials credentials.old .git-credentials
    aws_credentials.csv api_key.txt apiKey.json API-KEYS.yaml api_key anthropic_key.txt key.txt
    token.txt token.json .token github_token .vault-token password.txt passwords.csv secrets
    .secrets secrets.json secrets.json.bak secrets.json~ .secrets.json.swp #secrets.json#
    secrets.json.txt secrets.prod.yaml prod.secrets.yml secrets_old.json secrets2.json secrets.json.
    service-account.json service_account_key.json serviceAccountKey.json client_secret_12.apps.json
    shop-firebase-adminsdk-x1.json id_rsa.bak tls.pem.orig server.key.1 .npmrc~ audit.jsonl.head
"""
COPIES = ["secrets (1).json", "secrets copy 2.json", "secrets - Copy.json", "Copy of .env"]
ORDINARY_NAMES = """
    tokenizer.py tokenizer.json keyboard.py environment.py environment.yml secrets.py secrets.py~
    secrets.py.bak credentials.py token.go token api_key.py test_secrets.py secrets.md env.py env
    vite-env.d.ts jest.env.js monkey.txt hotkeys.json key_points.txt token_counts.csv keys
    password_reset_email.txt serviceaccount.yaml .gitignore .github policy.json README.txt 2027
"""


@pytest.mark.parametrize("name", [*SECRET_NAMES.split(), *COPIES])
def test_a_secrets_name(name):
    assert is_secret(name)


@pytest.mark.parametrize("name", [*ORDINARY_NAMES.split(), "", ".", ".."])
def test_an_ordinary_name(name):
    assert not is_secret(name)


def test_no_file_of_kettle_or_the_manual_is_taken_for_a_secret():
    names = [path.name for folder in ("kettle", "docs") for path in (ROOT / folder).rglob("*")]
    assert list(filter(is_secret, names)) == []


def test_a_key_is_found_however_the_file_was_saved(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", " a-gateways-own-key\n")
    private = "-----BEGIN RSA " + "PRIVATE KEY-----\r\nMIIEowIBAAKC"
    for text in (KEY, "a-gateways-own-key", private):
        assert all(holds_key(f'x = "{text}"'.encode(form)) for form in ("utf-8", "utf-16"))


@pytest.mark.parametrize("in_use", ["", "your-key"])
def test_a_placeholder_is_no_key(monkeypatch, in_use):
    monkeypatch.setenv("ANTHROPIC_API_KEY", in_use)
    assert not holds_key(b"export ANTHROPIC_API_KEY=your-key  # or sk-ant-...")


def test_a_new_project_gets_no_secret_that_lay_in_kettle(tmp_path):
    kit = unpack(tmp_path / "kit", "01")
    write_files(dict.fromkeys(["kettle/api_key.txt", "kettle/secrets/shop.json"], b"x"), kit)
    assert kettle("new", tmp_path / "mine", cwd=kit).returncode == 0
    copy = tmp_path / "mine/kettle"
    assert "loop.py" in pick(copy) and not [*copy.glob("api_key*"), *copy.glob("secrets")]
