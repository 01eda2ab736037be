"""The systems that LHBN and DepNeCTI are compared with."""
