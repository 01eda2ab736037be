"""Draws nested entities and compound trees, as HTML and in the terminal."""

from nested_structs.viewer.page import to_html

__all__ = ["to_html"]
