"""From the config that a user wrote to the one that AllenNLP runs."""
