"""The Register files, which connect kernels to the dispatcher."""
