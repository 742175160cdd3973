"""Audits the claims of a paper against what the analyses compute."""
