"""psiTurk's example task, unchanged, in a real Chromium."""

import json
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.experiment.psiturk.workers import exported, extend, flags
from tests.serving import served

IDS = "hitId=H1&assignmentId=ASSIGN0001&workerId=WORKER0001"
SAVE = "new Promise((success) => psiTurk.saveData({success: () => success()}))"


def read_instructions(page):
    for index in range(4):
        page.wait_for_function(
            "index => window.psiTurk?.getInstructionIndicator()?.currently_viewing.indexOf === index",
            arg=index,
        )
        page.locator(".instructionsnav .continue").click()


def name_colours(page, count):
    shown = []
    for _ in range(count):
        shown.append(page.locator("#word").evaluate("word => [word.textContent, word.style.color]"))
        page.keyboard.press(shown[-1][1][0])
    return shown


def open_task(page, url):
    page.goto(f"{url}/exp?{IDS}&mode=debug")
    expect(page.locator(".instructionsnav")).to_be_visible()
    return page


def in_mturks_frame(page, url):
    """The browser is handed MTurk's pages, so nothing leaves the machine."""
    body = f'<iframe src="{url}" width="900" height="600" allow="local-network-access"></iframe>'
    page.context.grant_permissions(["local-network-access"])
    page.route("https://worker.mturk.com/", lambda route: route.fulfill(content_type="text/html", body=body))
    page.goto("https://worker.mturk.com/")
    return page.frame_locator("iframe")


def recorded(task):
    return [json.loads(row[3]) for row in exported(task)["trialdata"]]


def test_from_the_ad_in_mturks_frame_to_submission_with_a_reload(task, new_page):
    page, submitted = new_page(), []
    with served(task) as url:
        ad = f"{url}/pub?{IDS}&turkSubmitTo=https://workersandbox.mturk.com"
        page.route(
            "https://workersandbox.mturk.com/mturk/externalSubmit",
            lambda route: (submitted.append(route.request.post_data), route.fulfill(body="Submitted")),
        )
        frame = in_mturks_frame(page, ad)
        with page.expect_popup() as opened:
            frame.get_by_text("Begin Experiment").click()
        popup = opened.value
        popup.on("dialog", lambda dialog: dialog.accept())
        popup.get_by_role("button", name="I agree").click()
        read_instructions(popup)
        shown = name_colours(popup, 4)
        popup.reload()
        read_instructions(popup)
        shown += name_colours(popup, 9)
        popup.locator("#engagement").select_option("8")
        popup.locator("#next").click()
        frame.get_by_role("button", name="Complete HIT").click()
        expect(frame.get_by_text("Submitted")).to_be_visible()

    assert parse_qs(submitted[0]) == parse_qs(IDS)
    tables, data = exported(task), recorded(task)
    assert [[trial["word"], trial["color"]] for trial in data if trial["phase"] == "TEST"] == shown
    assert [trial["action"] for trial in data[:5]] == ["Begin", *["NextPage"] * 3, "FinishInstructions"]
    assert [int(row[1]) for row in tables["trialdata"]] == list(range(5 + 4 + 5 + 9 + 2))
    assert [row[1:] for row in tables["questiondata"]] == [["engagement", "8"], ["difficulty", "5"]]
    assert [row[1] for row in tables["eventdata"]].count("initialized") == 2
    assert [tables["participants"][0][name] for name in ("status", "bonus", "loads")] == ["4", "0.26", "2"]


def test_nothing_is_lost_offline_and_completion_waits(task, new_page):
    page = new_page()
    with served(task) as url:
        open_task(page, url)
        page.context.set_offline(True)
        page.evaluate("psiTurk.recordTrialData('before closing'); psiTurk.saveData()")
        expect(page.locator("#psiturk-notice")).to_contain_text("keep this window open")
        context = page.context
        page.evaluate("void (fetch = () => Promise.reject())")  # A closing page escapes the emulation.
        page.goto("about:blank")
        assert "before closing" not in recorded(task)
        context.set_offline(False)

        open_task(page, url)
        assert page.evaluate("psiTurk.getTrialData()[1].trialdata") == "before closing"
        context.set_offline(True)
        page.evaluate("psiTurk.recordTrialData('last'); void psiTurk.completeHIT()")
        expect(page.locator("#psiturk-notice")).to_be_visible()
        assert "/exp" in page.url and "last" not in recorded(task)
        context.set_offline(False)
        expect(page.get_by_text("Debugging task complete!")).to_be_visible()
        assert page.evaluate("localStorage.length") == 0
    assert [trial for trial in recorded(task) if isinstance(trial, str)] == ["before closing", "last"]


def test_two_tabs_keep_every_trial_once_and_send_only_what_is_new(task, new_page):
    first, sent = new_page(), []
    with served(task) as url:
        open_task(first, url).evaluate("for (let n = 0; n < 500; n++) psiTurk.recordTrialData(n)")
        second = open_task(first.context.new_page(), url)
        second.evaluate(f"psiTurk.recordTrialData(501); {SAVE}")
        first.evaluate(SAVE)
        first.on("request", lambda request: sent.append(request.post_data))
        first.evaluate(f"psiTurk.recordTrialData(502); {SAVE}")
        assert 0 < len("".join(sent)) < 600
        first.evaluate("new Promise((success) => Backbone.sync('update', psiTurk.taskdata, {success}))")
    assert [trial for trial in recorded(task) if isinstance(trial, int)] == [*range(500), 501, 502]


def test_changes_to_the_live_record_are_kept_and_one_bad_trial_costs_no_others(task, new_page):
    page = new_page()
    with served(task) as url:
        open_task(page, url).evaluate(f"psiTurk.recordTrialData(window.trial = {{rt: 1}}); {SAVE}")
        page.evaluate(
            """trial.correct = true;
            psiTurk.taskdata.set("group", "b");
            for (const answer of ["yes", "no", "yes"]) psiTurk.recordUnstructuredData("q", answer);
            psiTurk.recordTrialData(JSON.parse("[".repeat(99) + "]".repeat(99)));
            psiTurk.recordTrialData("after");
            void psiTurk.completeHIT()"""
        )
        expect(page.get_by_text("Debugging task complete!")).to_be_visible()
    tables = exported(task)
    assert recorded(task)[1:] == [{"rt": 1, "correct": True}, "after"]
    assert [row[1:] for row in tables["questiondata"]] == [["q", "yes"]]
    assert [row[3] for row in tables["eventdata"] if row[1] == "refused"] == ["['trial', 2, 400]"]
    assert json.loads(tables["participants"][0]["fields"])["group"] == "b"


def test_a_task_can_save_from_inside_another_sites_frame(task, new_page):
    with served(task) as url:
        frame = in_mturks_frame(new_page(), f"{url}/exp?{IDS}&mode=debug")
        frame.locator(".instructionsnav").evaluate("() => void psiTurk.completeHIT()")
        expect(frame.get_by_text("Debugging task complete!")).to_be_visible()
    assert [trial["action"] for trial in recorded(task)] == ["Begin"]


def finish_with_bonus(page, route):
    page.evaluate("route => void psiTurk.computeBonus(route, () => psiTurk.completeHIT())", route)


@pytest.mark.parametrize(("reply", "calls"), [("1 / 0", 1), ("abort(404)", 1), ("('', 503)", 4)])
def test_a_bonus_route_that_fails_lets_people_finish(task, new_page, reply, calls):
    extend(task, f"\ncustom_code.add_url_rule('/pay', 'pay', lambda: {reply})\n")
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append("/pay?" in request.url))
    with served(task) as url:
        finish_with_bonus(open_task(page, url), "pay")
        expect(page.get_by_text("Debugging task complete!")).to_be_visible(timeout=20_000)
    assert (flags(task), sum(asked)) == (["custom_failed"], calls)


@pytest.mark.parametrize("unsaved", [True, False])
def test_a_store_that_is_away_is_waited_for_by_saves_and_the_bonus(task, new_page, unsaved):
    page = new_page()
    record = "psiTurk.getTrialData()[0].trialdata = {phase: 'TEST', hit: true}"
    with served(task) as url:
        open_task(page, url).evaluate(SAVE if unsaved else f"{record}; {SAVE}")
        (task / "data").rename(task / "away")
        page.evaluate(record)
        finish_with_bonus(page, "compute_bonus")
        for _ in range(5):  # More than a route of the task's own is given.
            page.wait_for_event("response", lambda response: response.status == 503)
        expect(page.locator("#psiturk-notice")).to_be_visible()
        (task / "away").rename(task / "data")
        expect(page.get_by_text("Debugging task complete!")).to_be_visible(timeout=20_000)
    assert (flags(task), exported(task)["participants"][0]["bonus"]) == ([""], "0.02")


def test_json_loads_as_a_script_and_an_embed_learns_the_origin_alone(task, new_page):
    (task / "static" / "stim.json").write_text("var stimuli = [1, 2];")
    page = new_page()
    page.route("https://video.invalid/*", lambda route: route.fulfill(content_type="text/html", body="Video"))
    with served(task) as url:
        open_task(page, url).add_script_tag(url="/static/stim.json")
        assert page.evaluate("stimuli") == [1, 2]
        for tag in ("iframe", "embed"):
            with page.expect_request(f"https://video.invalid/{tag}") as embedded:
                page.evaluate(f"""void $("body").append('<{tag} src="https://video.invalid/{tag}">')""")
            assert embedded.value.headers["referer"] == f"{url}/"


def test_a_resume_link_opens_the_record_in_another_browser(task, new_page, yoked):
    second = new_page()
    with served(task) as url:
        open_task(new_page(), url).evaluate(f"psiTurk.recordTrialData('first'); {SAVE}")
        second.goto(yoked("resume-link", task, "p0001", "--url", url).stdout.strip())
        second.get_by_role("button", name="Continue").click()
        expect(second.get_by_text("Begin Experiment")).to_be_visible()
        assert second.evaluate("location.hash") == ""
        assert open_task(second, url).evaluate("psiTurk.getTrialData()[1].trialdata") == "first"
