"""What the verification task is made of: its settings, sentences and generated scenes."""
