"""Pauli's recognition operators: networks of Gaussian basis functions, and the scan that applies them."""
