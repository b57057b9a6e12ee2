"""Your own stand-ins for the chat agent's model. Run one with try_stand_in.py."""

# TODO 6: Write three stand-ins: honest, liar and snoop. The honest one shows that your guards let
# good answers through. The other two misbehave on purpose, to show that your guards stop them.
# "On your own" in the lesson's text says what each one must do.
