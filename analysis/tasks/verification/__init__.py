"""What quantifier verification adds to the report, after Mhasawade et al. (2018)."""
