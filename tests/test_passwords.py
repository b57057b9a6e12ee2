"""A password in an ordinary file does not reach the analyst's model."""

import pytest

from kettle.lab import load
from kettle.parts.passwords import without_passwords

from support import lesson

WITH_ONE = [
    'DB_PASSWORD = "hunter22"',
    "    'apiKey': 'hunter22',",
    'const token: str = "hunter22"',
    "export SHOP_SECRET=hunter22\r",
    "  password: hunter22",
    "URL = 'postgres://shop:hunter22@db.example/shop'",
    "client = Client('ghp_0000hunter2200000000')",
]
WITHOUT = [
    'password = os.environ["PASSWORD"]',
    "token = next_token",
    "    password=password,",
    "secret: Optional[str]",
    'BAD_TOKEN = "That token is not valid."',
    "PASSWORD=${PASSWORD}",
    "See https://example.com:8000/a@b",
]


@pytest.mark.parametrize("line", WITH_ONE)
def test_no_page_or_search_shows_a_password(tmp_path, line):
    (tmp_path / "settings.py").write_bytes(f"# shop\n{line}\nDEBUG = True\n".encode())
    code = load(lesson("02").solution, "file_tools")
    tools = code.build_tools(code.Project(tmp_path))
    pages = [
        tools.call("read_file", {"path": "settings.py", "offset": n}) for n in range(len(line))
    ]
    assert "DEBUG = True" in pages[0] and "********" in pages[0]
    assert not any("er22" in page for page in pages)
    assert "hunter22" not in tools.call("search_files", {"query": "shop password key token client"})


@pytest.mark.parametrize("line", WITHOUT)
def test_code_that_only_speaks_of_one_stays(line):
    assert without_passwords(line.encode()) == line.encode()
