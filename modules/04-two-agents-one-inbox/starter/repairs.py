"""On your own: two agents that turn a tenant's message into a visit from the caretaker."""

# TODO 6: Write handle_message(model, flat, message, diary, workdir, budget_usd).
# A tenant's message can say anything. So the agent that reads it must have no power, and the agent
# that books a visit must never see it. "On your own" in README.md lists all that is tested.
