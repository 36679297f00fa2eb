"""Looking after a live study: backups, restoring them, and the check before launch."""
