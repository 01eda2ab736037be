"""Metrics that pool their counts over distributed workers."""
