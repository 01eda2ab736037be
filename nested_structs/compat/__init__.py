"""All that exists because AllenNLP is archived, and nothing else."""
