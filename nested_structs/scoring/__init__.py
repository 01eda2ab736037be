"""Scores of predictions against gold: counts, breakdowns and significance."""
