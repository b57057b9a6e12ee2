"""On your own: an agent that waives library fines, and a librarian who approves the larger ones."""

# TODO 6: Write build_agent(model, account, workdir, approver) and make_approver(person).
# Small waivers should not cost a librarian's time, larger ones need their yes, and what nobody may
# approve must never reach them. "On your own" in README.md lists all that is tested.
