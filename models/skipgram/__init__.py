"""Skip-gram with negative sampling, with the windows and contexts of Linzen et al. (2016)."""
