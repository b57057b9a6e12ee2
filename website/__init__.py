"""Builds the course site from the lessons and the manual. See docs/site.md."""
