"""On your own: the tools with which an assistant rents a locker for one member."""

# TODO 6: Write build_locker_tools(lockers, member). It returns a ToolRegistry with the four tools
# find_lockers, my_locker, rent_locker and return_locker, which act for that member only. The
# section "On your own" in README.md lists all that they must do. `lockers` is a Lockers object,
# from lockers.py. To see your tools run, start try_lockers.py.
