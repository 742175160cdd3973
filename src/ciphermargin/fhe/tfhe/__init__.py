"""TFHE, for filters made of sums and negacyclic tables."""
