"""Links mentions to the concepts of a vocabulary: see docs/guides/linking.md."""
