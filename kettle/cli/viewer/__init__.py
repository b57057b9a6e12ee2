"""Shows an audit log as runs: in a terminal, or as one web page."""
