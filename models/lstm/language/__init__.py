"""A word-level LSTM language model: training one, and a sweep of them."""
