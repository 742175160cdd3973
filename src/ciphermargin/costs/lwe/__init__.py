"""The cost of attacks on LWE."""
