"""Machines that answer the same items as people: word vectors and LSTMs."""
