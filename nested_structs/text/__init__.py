"""Tokens and sentences with character offsets, and Sanskrit scripts."""
