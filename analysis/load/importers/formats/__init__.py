"""Other tools' exports as tables of text. `read.read_export` is the way in."""
