import nested_structs.training.expansion.fine_tuning  # noqa: F401
