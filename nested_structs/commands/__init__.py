"""The `allennlp` subcommands that we extend."""
