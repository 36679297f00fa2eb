"""What LSTM language models add to the report: what they are, what they lack, and how they learn."""
