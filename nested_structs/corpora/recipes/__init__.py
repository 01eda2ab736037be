"""One recipe a corpus: where it comes from, and how it is split."""
