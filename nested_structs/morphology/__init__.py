"""Lemmas and morphology of Sanskrit words whose sandhi is undone."""
