"""How human the models are: correlations, the noise ceiling and shared errors."""
