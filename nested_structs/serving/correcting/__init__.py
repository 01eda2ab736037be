"""A person's corrections to a record, as functions from documents to documents."""
