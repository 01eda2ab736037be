"""Links mentions to the concepts of a vocabulary."""
