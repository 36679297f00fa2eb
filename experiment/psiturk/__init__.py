"""Serving an unchanged psiTurk task folder."""
