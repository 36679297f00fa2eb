"""The LSTM engine: a plain torch reference, and a tuned kernel that trains many networks at once."""
