import pytest
from hypothesis import settings

from browser import chromium, tab  # noqa: F401
from fake_api import KEY, FakeApi
from real_work import log  # noqa: F401
from support import Rig

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100
)
settings.load_profile("seeded")


@pytest.fixture
def api(monkeypatch):
    """A loopback Messages API that this process, and any that it starts, is pointed at."""
    pytest.importorskip("anthropic")
    with FakeApi() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)
