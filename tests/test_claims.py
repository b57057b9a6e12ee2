"""A claim has one holder at a time, and leaves no file behind."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kettle.parts import claims
from kettle.parts.claims import claimed


def try_to_claim(workdir):
    with claimed(workdir, "work", wait=False) as is_ours:
        return is_ours


def test_those_who_wait_hold_it_one_at_a_time(tmp_path):
    holders = []

    def hold(number):
        with claimed(tmp_path, "work", wait=True):
            holders.append(number)
            time.sleep(0.001)
            return holders.copy() == [holders.pop()]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(hold, range(100)))
    assert list((tmp_path / "claims").iterdir()) == []


def test_nobody_opens_a_claim_while_it_is_being_removed(tmp_path, monkeypatch):
    """Windows would refuse that with a PermissionError."""
    unlink, open_private, steps, rivals = Path.unlink, claims.open_private, [], []

    def slow_unlink(path):
        if not rivals:
            rivals.append(pool.submit(try_to_claim, tmp_path))
            time.sleep(0.2)
        unlink(path)
        steps.append("removed")

    monkeypatch.setattr(Path, "unlink", slow_unlink)
    monkeypatch.setattr(claims, "open_private", lambda p: steps.append("opened") or open_private(p))
    with ThreadPoolExecutor(1) as pool:
        assert try_to_claim(tmp_path)
        rivals[0].result()
    assert steps[:3] == ["opened", "removed", "opened"]
