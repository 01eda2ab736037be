"""Repairs to AllenNLP, which is archived. `edits.py` lists them all.

AllenNLP imports these modules while it is half imported, so none imports it at the top level.
"""
