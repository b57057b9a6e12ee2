"""Timings. `python -m bench` runs every time_*.py here; `python -m bench runtime` runs one."""
