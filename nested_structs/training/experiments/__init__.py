"""Many runs of `allennlp`: tables over seeds, grids of settings, and cross-validation."""
