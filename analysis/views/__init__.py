"""The part of the results that belongs to one task. A new task is a module here and one entry below."""

from analysis.tasks.analogy.chapter import analogy_part
from analysis.tasks.verification.chapter import verification_part
from analysis.views.base import View

VIEWS = {
    "analogy": View(analogy_part, "analogies"),
    "verification": View(verification_part, "conservativity", models_stand_alone=True),
}
