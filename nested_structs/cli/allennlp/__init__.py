"""What we add to the `allennlp` command."""
