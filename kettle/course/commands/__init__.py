"""One file for each command. Its docstring is its help; it has `add_arguments` and `run`."""
