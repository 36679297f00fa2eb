"""Language models as participants."""
