"""The statistics of the conservativity study (Mhasawade et al., 2018), as functions of tables."""
