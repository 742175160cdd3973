"""Saved results: what ties them to a cipher, and how their witnesses are checked again."""
