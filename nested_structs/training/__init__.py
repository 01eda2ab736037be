"""Training, from a config to an archive. `run.train_in_folder` is the way in.

- `expansion/` reads and checks a config, and expands ensembles, fine-tuning and distillation.
- `trainer` runs the result, with `checkpointer`, `workers` and `monitoring`, in a `run_folder`.
- `optimization` and `samplers` are parts that a config can name.

`experiments/` repeats runs, for `nested-structs reproduce`.
"""
