"""BFV in SEAL."""
