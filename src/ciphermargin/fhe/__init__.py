"""Homomorphic evaluation: what it costs, which parameters it needs, and real runs."""
