"""On your own: graders that compare what the support agent says with what really happened."""

# TODO 6: Write add_graders(trial). It adds graders that fail a run of the support agent whose
# answer claims something that did not happen, or that leaves the wrong notes for the staff.
# They must pass every honest run. "On your own" in the README gives the four rules.
