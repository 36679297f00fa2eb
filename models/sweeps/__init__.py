"""Running many jobs, resumably, on this machine or a cluster. Knows no particular model."""
