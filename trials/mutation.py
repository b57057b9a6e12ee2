"""Has mutmut make one small change at a time to the runtime, and asks whether a test fails.

A survivor is no fault, since many change only a message or nothing at all. Read them, and write a
test for each one that matters.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

from . import KEPT, ROOT

MODULES = "policy conditions past ledger audit chain loop billing gate run"
TESTS = (
    "policy remembering remembering_across_runs rules_against_naive ledger billing audit loop gate "
    "run records child_runs resume turns stopping time_limits"
)
# We take single tests from these files. Their others are slow, and some run whole lessons.
SINGLE_TESTS = (
    "tests/test_claude.py::test_a_paused_turn_is_sent_back_and_counts_as_a_step",
    "tests/test_masking.py::test_no_result_or_record_holds_the_key",
    "tests/test_rotation.py::test_a_rotation_in_the_middle_of_a_run_loses_no_record",
    "tests/test_rotation.py::test_writers_that_race_with_rotations_lose_nothing",
)
# A string gets one mutant, with letters added. Upper and lower case would show nothing more.
SETTINGS = """
[tool.mutmut]
source_paths = ["kettle"]
only_mutate = {modules}
also_copy = ["conftest.py", "modules"]
pytest_add_cli_args_test_selection = {tests}
disable_mutation_types = ["string.lower", "string.upper"]
timeout_multiplier = 5.0
"""
CAUGHT = ("killed", "timeout")


def run(seed: int, sample_size: int | None, scratch: Path) -> bool:
    names = make_mutants(scratch)
    chosen = Random(seed).sample(names, min(sample_size or len(names), len(names)))
    mutmut(scratch, "run", "--max-children", "1", *chosen)
    results = read_results(scratch)
    counts = Counter(results[name] for name in chosen)
    survivors = sorted(name for name in chosen if results[name] not in CAUGHT)
    print(f"{len(chosen) - len(survivors):,} of {len(chosen):,} caught, out of {len(names):,} made")
    print("  " + ", ".join(f"{status}: {count:,}" for status, count in counts.most_common()))
    KEPT.mkdir(parents=True, exist_ok=True)
    path = KEPT / "survivors.diff"
    path.write_text("".join(mutmut(scratch, "show", name) for name in survivors), encoding="utf-8")
    print(f"  The survivors are in {path.relative_to(ROOT)}")
    return True


def make_mutants(folder: Path) -> list[str]:
    """Set mutmut up in a copy of the project, and return the names of all its mutants."""
    for name in ("kettle", "modules", "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "conftest.py", folder)
    settings = SETTINGS.format(
        modules=[f"kettle/{name}.py" for name in MODULES.split()],
        tests=[*(f"tests/test_{name}.py" for name in TESTS.split()), *SINGLE_TESTS],
    )
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    (folder / "pyproject.toml").write_text(project + settings, encoding="utf-8")
    # mutmut makes its mutants only on the way to trying some, so we have it try one.
    mutmut(folder, "run", "--max-children", "1", "kettle.policy.x_scope_set__mutmut_1")
    return sorted(read_results(folder))


def read_results(folder: Path) -> dict[str, str]:
    lines = mutmut(folder, "results", "--all", "true").splitlines()
    return dict(line.strip().split(": ") for line in lines if "__mutmut_" in line)


def mutmut(folder: Path, *words: str) -> str:
    command = [str(Path(sys.executable).with_name("mutmut")), *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"mutmut failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout
