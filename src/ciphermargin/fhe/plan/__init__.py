"""Turns a cipher into a list of homomorphic instructions."""
