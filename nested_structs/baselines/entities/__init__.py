"""The models that LHBN is compared with."""
