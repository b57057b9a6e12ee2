"""Whatever needs lessons: checking, hints, starters, downloads and grading."""
