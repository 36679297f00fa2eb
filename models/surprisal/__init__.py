"""The probabilities that a language model gives to texts, words and gaps, with no prompt."""
