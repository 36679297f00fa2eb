"""axe-core finds no serious fault on any screen, and none scrolls sideways on a phone."""

from playwright.sync_api import expect

from experiment.web.server import running
from tests.accessibility import assert_accessible, needs_axe, serious_faults
from tests.browsing import PHONE, ending, heading, press, type_answer
from tests.editing import append, replace
from tests.experiment.dashboard.watching import drop_out, sign_in, watched
from tests.serving import Person, application, preview_link, served

pytestmark = needs_axe

QUESTIONS = """
[[questions]]
name = "native"
text = "Is English your first language?"
when = "before"
choices = ["yes", "no"]
required = true

[[questions]]
name = "comments"
text = "Any comments?"
"""
PROLIFIC = '[recruiter]\nname = "prolific"\ncompletion_url = "http://127.0.0.1/done"'


def test_the_check_finds_faults(new_page):
    page = new_page()
    page.set_content('<html lang="en"><title>Faulty</title><input><p style="color: #ddd">Faint</p>')
    assert {fault.split(":")[0] for fault in serious_faults(page)} == {"label", "color-contrast"}


def test_every_screen_from_consent_to_withdrawal(folder, new_page):
    append(folder / "study.toml", f"{QUESTIONS}\n{PROLIFIC}")
    replace(folder / "study.toml", 'contact = ""', 'contact = "lab@example.org"')
    page = new_page(**PHONE)

    def check(title):
        heading(page, title)
        assert_accessible(page)

    with application(folder) as app, running(app) as url:
        with page.expect_request("**/api/arrive") as arrival:
            page.goto(f"{url}/?PROLIFIC_PID=someone")
        check("Consent to take part")
        press(page, "I agree to take part")
        check("A few questions")
        page.get_by_label("yes").check()
        press(page, "Continue")
        check("Instructions")
        press(page, "Continue")
        check("Practice 1 of 4")
        type_answer(page, "")
        expect(page.locator("#warning")).to_contain_text("best guess")
        assert_accessible(page)
        for number, verdict in enumerate(["That’s right.", *["Not quite."] * 3], 1):
            heading(page, f"Practice {number} of 4")
            type_answer(page, "queen")
            expect(page.locator("#feedback")).to_contain_text(verdict)
            if number <= 2:
                assert_accessible(page)
            press(page, "Continue")
        check("That was the practice")
        press(page, "Continue")
        check("Question 1 of 46")

        press(page, "Withdraw from the study")
        check("Withdraw from the study")
        press(page, "Go back")

        same_person = Person(app, folder, PROLIFIC_PID="someone")
        same_person.token = arrival.value.headers["authorization"].split()[1]
        same_person.consent()
        same_person.answer_all()
        page.reload()
        check("A few questions")
        page.context.set_offline(True)
        press(page, "Continue")
        expect(page.locator("#offline")).to_be_visible()
        check("Saving your answers")
        page.context.set_offline(False)
        ending(page, "finished")
        expect(page.locator("#return")).to_be_visible()
        assert_accessible(page)

        press(page, "Withdraw from the study")
        press(page, "Withdraw and delete my answers")
        check("You have withdrawn")


def test_every_way_of_being_turned_away(folder, new_page, yoked):
    append(folder / "study.toml", PROLIFIC)
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    page = new_page(**PHONE)

    def check(query, state):
        page.goto(f"{url}/?{query}")
        ending(page, state)
        assert_accessible(page)

    with application(folder) as app, running(app) as url:
        page.goto(f"{url}/?PROLIFIC_PID=new")
        press(page, "I do not agree")
        ending(page, "declined")
        assert_accessible(page)
        for number in range(5):
            Person(app, folder, PROLIFIC_PID=f"person{number}").consent()
        check("", "bad_link")
        check("PROLIFIC_PID=person0", "taken")
        check("PROLIFIC_PID=new", "full")
        yoked("status", folder, "--pause")
        check("PROLIFIC_PID=new", "paused")
        page.route("**/api/arrive", lambda route: route.fulfill(status=400, json={"error": "refused"}))
        check("PROLIFIC_PID=new", "error")


def test_a_preview_on_a_wide_screen(folder, new_page):
    page = new_page()
    with served(folder) as url:
        page.goto(preview_link(url, folder))
        heading(page, "Consent to take part")
        expect(page.locator("#preview")).to_be_visible()
        assert_accessible(page)


def test_the_dashboard(folder, new_page, yoked):
    page = new_page(**PHONE)
    with watched(folder) as app, running(app) as url:
        Person(app, folder).take_part(right=False, pasted=True)
        drop_out(app, folder, after=2)
        yoked("simulate", folder, "--participants", 1, "--url", url)
        page.goto(f"{url}/dashboard")
        assert_accessible(page)
        page.get_by_label("Password").fill("a guess")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_have_text("That is not the password.")
        assert_accessible(page)
        sign_in(page, url, folder)
        page.locator("summary").first.click()
        assert_accessible(page)
        press(page, "Pause recruiting")
        expect(page.locator(".badge")).to_have_text("Paused")
        page.set_viewport_size({"width": 1280, "height": 720})
        assert_accessible(page)
