"""The statistics of skip-gram sweeps: sections 5 and 7 of Linzen, Dupoux & Spector (2016)."""
