"""From what a class handed in to marks: submissions.py, then grader.py, then the outputs."""
