"""Proofmill's engine: kernels, the devices that run them, and the plans that launch them."""
