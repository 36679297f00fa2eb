"""Going through a study's real routes without people: simulation, and the check before launch."""
