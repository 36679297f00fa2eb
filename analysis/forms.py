"""What the report calls the forms of a task."""

FORMS = {"english": "English", "nonce": "Made-up word"}


def form_title(form: str) -> str:
    return FORMS.get(form, form.capitalize())
