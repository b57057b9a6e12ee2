"""You can skip this file. It takes one message through both agents, and says what came of it."""

from __future__ import annotations

from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from kettle import Model, Result
from kettle.jsontext import to_json
from kettle.parts.labels import as_labels
from kettle.parts.mail import Mail

from orders import Orders
from sorter import Case, build_sorter, sorter_task


class Verdict(NamedTuple):
    # drafted, spam, auto-reply, for a person, or failed. A worker adds skipped and waiting.
    outcome: str
    text: str  # the draft's text, or why there is none
    note: str = ""
    refusals: tuple[str, ...] = ()  # what the gate told the sorter
    run_id: str = ""
    model_calls: int = 0
    cost_usd: Decimal = Decimal(0)


def consider(model: Model, orders: Orders, workdir: Path, cap: Decimal, mail: Mail) -> Verdict:
    # Two programs that answer each other never stop, so mail from a program gets no draft.
    if mail.auto_submitted == "auto-replied":
        return Verdict("auto-reply", "It is an automatic reply, such as an out-of-office notice.")
    if mail.auto_submitted:
        return Verdict("for a person", "Its Auto-Submitted header says that a program sent it.")
    if not mail.sender:
        return Verdict("for a person", "Its From header does not hold exactly one plain address.")
    case = Case(mail)
    labels = as_labels(sender=mail.sender, subject=mail.subject)
    sorting = build_sorter(model, orders, case, workdir, cap).run(sorter_task(mail), labels=labels)
    return Verdict(
        *_outcome(case, sorting),
        note=to_json(case.note) if case.note else "",
        refusals=tuple(outcome.content for outcome in sorting.outcomes if not outcome.ran),
        run_id=sorting.run_id,
        model_calls=sorting.model_calls + (case.reply.model_calls if case.reply else 0),
        cost_usd=sorting.cost_usd,  # the drafter's share is in it
    )


def _outcome(case: Case, sorting: Result) -> tuple[str, str]:
    """Go by what happened. The sorter's own answer is never used: a stranger may have chosen it."""
    if case.reply and case.reply.status == "done":
        return "drafted", case.reply.answer
    if case.reply:
        return "failed", f"The drafter stopped ({case.reply.status}): {case.reply.reason}"
    if case.note.get("topic") == "spam":
        return "spam", "No reply is needed."
    if case.note.get("topic") == "other":
        return "for a person", "It is not a question that the drafter answers."
    return "failed", f"The sorter got no note through ({sorting.status}). {sorting.reason}".strip()
