"""Verification without a key: the share of "true" by proportion, and each word's threshold."""
