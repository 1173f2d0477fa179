"""The engine for tree ensembles: exact answers from the trees themselves, in compiled kernels."""
