"""The commands of `python3 -m kettle`, for learners, instructors and authors."""
