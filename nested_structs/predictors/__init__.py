"""Documents in, documents with predictions out."""
