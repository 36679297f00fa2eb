"""What the Numba kernels share: vector registers, and how code is compiled for them."""
