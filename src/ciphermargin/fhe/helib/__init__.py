"""BGV in HElib."""
