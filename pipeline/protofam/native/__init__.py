"""Compiles the kernels with Numba, caches their machine code, and calls it without importing Numba."""
