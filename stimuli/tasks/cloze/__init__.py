"""The cloze task."""
