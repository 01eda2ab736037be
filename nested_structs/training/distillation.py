import nested_structs.training.expansion.distillation  # noqa: F401
