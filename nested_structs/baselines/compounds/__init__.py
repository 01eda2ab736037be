"""The models that DepNeCTI is compared with."""
