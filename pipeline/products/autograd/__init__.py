"""The autograd kernels and backward nodes of ATen, libraries, backends and overlays, and the rest of ATen's step."""
