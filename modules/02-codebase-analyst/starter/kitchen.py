"""On your own: an agent that reads recipes and keeps a shopping list. run_kitchen.py runs it."""

# TODO 6: Write build_agent(model, recipes, workdir), which returns a whole Agent. It needs the
# tools read_recipe and add_item, a policy, a system prompt, a log, a ledger and limits.
# "On your own" in the README lists all that is tested, and shows a complete agent for another job.
# From kettle, you will need Agent, AuditLog, Ledger, Policy, ToolError and ToolRegistry.
