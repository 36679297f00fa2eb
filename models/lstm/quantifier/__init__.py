"""The LSTM experiment of Mhasawade et al. (2018), and the balanced design that can answer its question."""
