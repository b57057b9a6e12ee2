"""A claim has one holder at a time, and leaves no file behind."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kettle.parts.claims import claimed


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


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses a file that is being removed")
def test_a_claim_that_is_being_removed_is_waited_for(tmp_path, monkeypatch):
    really_open, refusals = os.open, [PermissionError(), PermissionError()]

    def open_once_it_is_gone(*details):
        if refusals:
            raise refusals.pop()
        return really_open(*details)

    monkeypatch.setattr(os, "open", open_once_it_is_gone)
    with claimed(tmp_path, "work", wait=False) as is_ours:
        assert is_ours and not refusals
