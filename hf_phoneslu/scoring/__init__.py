"""The scorers that judge a transcript, and the decision."""
