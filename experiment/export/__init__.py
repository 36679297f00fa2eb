"""What leaves the lab: an anonymised data set, the pack for an ethics board, and psiTurk's files."""
