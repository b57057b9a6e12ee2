"""On your own: an agent that sorts the shop's reviews as they arrive, with nobody watching."""

# TODO 6: Write build_app and work, as "On your own" in the lesson's README.md describes them.
# The owner will trust reviews.txt without reading the reviews. So each review that the review
# site sends must get one truthful line there, whatever the model does, and at a limited cost.
