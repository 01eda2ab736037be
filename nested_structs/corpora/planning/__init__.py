"""From a user's corpus to splits and a config: what `nested-structs init` does."""
