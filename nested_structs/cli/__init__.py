"""The `nested-structs` command: one module a subcommand, listed in `main`."""
