"""An LSTM that learns words from their truth conditions, and solves analogies on what it learned."""
