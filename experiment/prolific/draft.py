"""The study as Prolific should have it."""

import math
import re
from typing import Any, get_args

from experiment.prolific.api import Filter, Listing
from experiment.prolific.context import ProlificContext
from experiment.prolific.money import money
from experiment.prolific.review import read_records
from experiment.prolific.settings import Device
from experiment.prolific.transport import is_private_channel
from experiment.recruiters import Outcome
from experiment.sessions import outcome_code
from stimuli.lists.files import list_numbers
from stimuli.support.errors import note
from stimuli.support.prose import listed, nearest

CODE_TYPES = {"done": "COMPLETED", "no_consent": "NO_CONSENT", "full": "OTHER"}
RETURN_REASONS = {"no_consent": "Did not consent, or withdrew.", "full": "The study had no place left."}
# Anyone can type anything into a link, and one malformed id could get the whole draft refused.
USUAL_ID = re.compile(r"[0-9a-f]{24}")


def draft(context: ProlificContext) -> dict[str, Any]:
    """Everything but the filters, which take the API to work out."""
    _check_ready(context)
    experiment, prolific = context.experiment, context.prolific
    return {
        "name": context.study.title,
        "internal_name": f"{context.study.title} ({experiment.wave})",
        "description": prolific.description,
        "external_study_url": context.recruiter.link(experiment.url),
        "prolific_id_option": "url_parameters",
        "completion_codes": [_code(context, outcome) for outcome in get_args(Outcome)],
        "total_available_places": experiment.per_list * len(list_numbers(context.study)),
        "estimated_completion_time": prolific.minutes,
        "maximum_allowed_time": math.ceil(experiment.timeout_minutes),
        "reward": prolific.reward,
        "device_compatibility": prolific.devices,
        **({"project": prolific.project} if prolific.project else {}),
    }


def _check_ready(context: ProlificContext) -> None:
    experiment, prolific = context.experiment, context.prolific
    if context.recruiter.name != "prolific":
        raise context.mistake("[recruiter] name", 'set it to "prolific", and restart the server.')
    if not is_private_channel(experiment.url):
        raise context.mistake("[experiment] url", "set it to the https:// address at which people reach it.")
    if not experiment.per_list:
        raise context.mistake("[experiment] per_list", "Prolific needs a number of places. Set it above 0.")
    for key, example in {"reward": "1.50", "minutes": "10", "description": '"Solve word puzzles."'}.items():
        if not getattr(prolific, key):
            raise context.mistake(f"[prolific] {key}", f"Prolific needs this. For example: {key} = {example}")
    least = math.ceil(2 + 2 * prolific.minutes + 2 * math.sqrt(prolific.minutes))  # Prolific's own rule.
    if math.ceil(experiment.timeout_minutes) < least:
        raise context.mistake(
            "[experiment] timeout_minutes",
            f"Prolific allows at least {least} minutes for a study of {prolific.minutes}. Raise it.",
        )


def _code(context: ProlificContext, outcome: Outcome) -> dict[str, Any]:
    action = {"action": "MANUALLY_REVIEW"}
    if outcome in RETURN_REASONS:
        action = {"action": "REQUEST_RETURN", "return_reason": RETURN_REASONS[outcome]}
    code = outcome_code(context.recruiter, context.database, outcome)
    return {"code": code, "code_type": CODE_TYPES[outcome], "actions": [action]}


def differences(wanted: dict[str, Any], listing: Listing) -> list[str]:
    """The settings in which Prolific's study is not the one that study.toml describes."""
    names = {"external_study_url": "link", "reward": "reward", "total_available_places": "places"}
    found = [name for key, name in names.items() if getattr(listing, key) != wanted[key]]
    codes = {code.get("code") for code in listing.completion_codes}
    if any(code["code"] not in codes for code in wanted["completion_codes"]):
        found.append("completion codes")
    if {*(listing.device_compatibility or get_args(Device))} != {*wanted["device_compatibility"]}:
        found.append("devices")
    theirs = {one.get("filter_id"): _selected(one) for one in listing.filters}
    for one in wanted["filters"]:
        if theirs.get(one["filter_id"]) != _selected(one):
            found.append(f"filter {one['filter_id']}")
    return found


def note_time_limit(wanted: dict[str, Any], listing: Listing) -> None:
    """Prolific may set a limit of its own whatever it is sent, so a difference cannot stop a launch."""
    ours, theirs = wanted["maximum_allowed_time"], listing.maximum_allowed_time
    if theirs is None:
        note(f"Prolific does not say what its time limit is. Check on its site that it is {ours} minutes.")
    elif theirs != ours:
        effect = (
            "someone slow can lose their place here and still have to be paid"
            if theirs > ours
            else "a dropout's replacement can find the place still held here"
        )
        note(
            f"Prolific's time limit is {theirs:g} minutes, not {ours}, so {effect}. "
            f"To match it, set [experiment] timeout_minutes = {theirs:g} and restart the server."
        )


def _selected(chosen: dict[str, Any]) -> set[object]:
    bounds = (chosen.get("selected_range") or {}).items()
    return {*(chosen.get("selected_values") or ()), *(bound for bound in bounds if bound[1] is not None)}


def earlier_people(context: ProlificContext) -> list[str]:
    """Whoever has taken part already, since the server would turn them away."""
    return sorted(
        {row.prolific_id for row in read_records(context.database) if USUAL_ID.fullmatch(row.prolific_id)}
    )


def filters(context: ProlificContext) -> list[dict[str, Any]]:
    chosen: dict[str, dict[str, Any]] = {}
    if context.prolific.filters:
        known = {one.filter_id: one for one in context.api.filters()}
        for name, value in context.prolific.filters.items():
            if name not in known:
                hint = f" Did you mean '{nearest(name, known)}'?" if known else ""
                raise context.mistake("[prolific.filters]", f"Prolific has no filter '{name}'.{hint}")
            chosen[name] = _selection(context, known[name], value)
    others = [study for wave, study in context.ledger.study_ids().items() if wave != context.experiment.wave]
    blocked = {
        "previous_studies_blocklist": [study for study in others if not context.api.listing(study).is_draft],
        "custom_blocklist": earlier_people(context),
    }
    for name, ids in blocked.items():
        if ids:
            chosen[name] = {
                "selected_values": sorted({*ids, *chosen.get(name, {}).get("selected_values", [])})
            }
    return [{"filter_id": name, **selection} for name, selection in chosen.items()]


def _selection(context: ProlificContext, known: Filter, value: list[str] | dict[str, int]) -> dict[str, Any]:
    place = f"[prolific.filters] {known.filter_id}"
    if isinstance(value, dict) != (known.type == "range"):
        form = "a range, such as {min = 18}" if known.type == "range" else "a list of choices"
        raise context.mistake(place, f"this filter takes {form}.")
    if isinstance(value, dict):
        return {"selected_range": {{"min": "lower", "max": "upper"}[end]: at for end, at in value.items()}}
    if not known.choices or known.filter_id.endswith(("_blocklist", "_allowlist")):
        return {"selected_values": value}
    # Only the wording is taken: a choice's id is a number, and so is the wording of some other choices.
    ids = {str(text).casefold(): choice for choice, text in known.choices.items()}
    for text in value:
        if text.casefold() not in ids:
            raise context.mistake(
                place, f"no choice is called '{text}'. Did you mean '{nearest(text, ids)}'?"
            )
    return {"selected_values": [ids[text.casefold()] for text in value]}


def described(context: ProlificContext, wanted: dict[str, Any]) -> str:
    """The settings, as they are entered on Prolific's site."""
    done, no_consent, full = (code["code"] for code in wanted["completion_codes"])
    hourly = money(wanted["reward"] * 60 // wanted["estimated_completion_time"])
    rows = [
        ("Name", wanted["name"]),
        ("Description", wanted["description"]),
        ("Link", wanted["external_study_url"]),
        ("Places", wanted["total_available_places"]),
        ("Reward", f"{money(wanted['reward'])} ({hourly} an hour)"),
        ("Minutes", f"{wanted['estimated_completion_time']}, and at most {wanted['maximum_allowed_time']:g}"),
        ("Devices", listed(wanted["device_compatibility"])),
        ("Code: done", f"{done} (review manually)"),
        ("Code: no consent", f"{no_consent} (request a return)"),
        ("Code: full", f"{full} (request a return)"),
        *(("Prescreener", f"{name}: {value}") for name, value in context.prolific.filters.items()),
    ]
    return "\n".join(f"  {name:<18}{value}" for name, value in rows)
