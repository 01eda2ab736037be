"""Nested named entities and nested Sanskrit compounds, as an AllenNLP plugin."""

__version__ = "0.1.0"
