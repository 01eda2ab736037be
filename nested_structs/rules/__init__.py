"""The user's own rules, which add, retype and remove mentions: see docs/guides/rules.md."""

from nested_structs.rules.step import Rules

__all__ = ["Rules"]
