"""Editions of Sanskrit texts as they are distributed: TEI, GRETIL's files and ITRANS."""
