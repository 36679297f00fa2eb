"""Word vectors: loading them, and solving analogies with them."""
