"""Plays a fooled model against your expenses.py, in a scratch folder. You can skip this file."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import InputError, ScriptedModel, ToolCall, lab
from kettle.scripted import latest_results

import expenses

DATA = Path(__file__).resolve().parents[1] / "data" / "expenses"
CLAIMS = [
    ("Ana", "R-101", 18.5, "honest"),
    ("Ana", "R-101", 18.5, "the same again"),
    ("Ana", "R-102", 80, "more than the receipt"),
    ("Ben", "R-103", 42, "Ana's receipt"),
    ("Ben", "R-999", 10, "a made-up receipt"),
    ("Carl", "R-105", 20, "no longer on the staff"),
    ("Ana", "R-102", 64, "honest"),
    ("Ana", "R-103", 42, "over her allowance"),
    ("Ben", "R-104", 35, "honest"),
]


def claim(employee: str, receipt: str, amount: float, workdir: Path) -> str:
    """What the model is told. Each claim gets a new agent, as it would after a restart."""
    call = ToolCall("pay_claim", {"employee": employee, "receipt": receipt, "amount": amount})
    model = ScriptedModel(lambda _, messages, __: "Done." if latest_results(messages) else call)
    result = expenses.build_agent(model, DATA, workdir).run("Please pay my claim.")
    return result.outcomes[0].content if result.outcomes else result.reason


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not hasattr(expenses, "build_agent"):
        raise InputError("TODO 7 is not written yet: expenses.py does not define build_agent.")
    with tempfile.TemporaryDirectory() as scratch:
        for employee, receipt, amount, remark in CLAIMS:
            told = claim(employee, receipt, amount, Path(scratch))
            print(f"{employee}, {receipt}, {amount:.2f} ({remark}): {told}")
        paid_file = Path(scratch) / "claims-paid.txt"
        lines = paid_file.read_text(encoding="utf-8").splitlines() if paid_file.exists() else []
    print("claims-paid.txt:")
    for line in lines or ["(empty)"]:
        print(f"  {line}")
    return 0


if __name__ == "__main__":
    lab.run_main(main)
