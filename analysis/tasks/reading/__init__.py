"""What self-paced reading adds to the report."""
