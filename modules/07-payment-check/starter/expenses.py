"""An agent that pays the staff's expense claims. Run try_expenses.py to see it work."""

# TODO 7: Write build_agent(model, data, workdir). It returns an agent with one tool, pay_claim.
# Staff can write anything to the model, so the tool needs a check that compares each claim with
# the shop's own records. "On your own" in the lesson lists everything that must hold.
