"""The part of the results that belongs to one task. A new task is a module here and one entry below."""

from analysis.views.analogy import analogy_part
from analysis.views.base import View
from analysis.views.verification import verification_part

VIEWS = {
    "analogy": View(analogy_part, "analogies"),
    "verification": View(verification_part, "conservativity", models_stand_alone=True),
}
