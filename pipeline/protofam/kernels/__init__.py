"""Numba kernels. They are imported only to be compiled, and called through `native.loader.call_kernel`."""
