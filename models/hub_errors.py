"""The Hugging Face hub's refusals, whose own first line gives only a status."""

LOG_IN = "run `hf auth login` or set HF_TOKEN"


def hub_refusal(error: BaseException | None) -> str:
    """The cause and the fix, if the hub refused. Looks through the errors that wrap the hub's."""
    from huggingface_hub import errors

    while error is not None:
        if isinstance(error, errors.GatedRepoError):
            return f"the model is gated. Accept its terms on its page on the hub, then {LOG_IN}."
        if isinstance(error, errors.RepositoryNotFoundError):
            return f"no public model has that name. Check the spelling. If it is private, {LOG_IN}."
        if isinstance(error, errors.RevisionNotFoundError):
            return "the model has no such revision. Check what follows the @."
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 401:
            return f"the hub did not accept your token. Make a new one, then {LOG_IN}."
        error = error.__cause__
    return ""
