"""Documents to AllenNLP instances."""
