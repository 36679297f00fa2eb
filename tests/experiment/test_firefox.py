"""Each task in Firefox, at a person's pace, with a reload in the middle."""

import json
import re
import shutil
import time

import numpy as np
import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from stimuli.support.tables import read_table
from tests.browsing import PAUSE_MS
from tests.experiment.short_studies import SENTENCE, sentences, six_pictures, three_analogies
from tests.judgements import SHORT, small_study
from tests.serving import served, stored

pytestmark = [pytest.mark.slow, pytest.mark.browser]

QUIET = {
    "network.dns.disabled": True,  # The server is at a numeric address, and Firefox's home is not.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver on the PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")  # Selenium Manager downloads and reports nothing.
        patch.setenv("SE_AVOID_STATS", "true")
        patch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")  # Or services.settings.server is ignored.
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as launched:
            yield launched


def until(firefox, condition):
    WebDriverWait(firefox, 20, 0.05, [StaleElementReferenceException]).until(lambda _: condition())


def sees(firefox, text):
    until(firefox, lambda: text in firefox.find_element(By.ID, "screen").text)


def go_on(firefox, *texts):
    """Reads each screen, and presses its first button."""
    for text in texts:
        sees(firefox, text)
        time.sleep(PAUSE_MS / 1000)
        firefox.find_element(By.CSS_SELECTOR, "#screen .jspsych-btn").click()


def type_on(firefox, text, keys):
    sees(firefox, text)
    webdriver.ActionChains(firefox).send_keys(keys).perform()


def reload_on(firefox, text):
    sees(firefox, text)
    until(firefox, lambda: "rt_ms" not in firefox.execute_script("return JSON.stringify(localStorage)"))
    firefox.refresh()


def test_analogies(folder, firefox):
    three_analogies(folder)
    with served(folder) as url:
        firefox.get(url)
        go_on(firefox, "Consent to take part", "Instructions")
        type_on(firefox, "Practice 1 of 1", "queen" + 2 * Keys.ENTER)
        go_on(firefox, "That’s right.", "That was the practice")
        type_on(firefox, "Question 1 of 3", "één" + Keys.ENTER)
        reload_on(firefox, "Question 2 of 3")
        type_on(firefox, "Question 2 of 3", "two" + Keys.ENTER)
        type_on(firefox, "Question 3 of 3", "three" + Keys.ENTER)
        sees(firefox, "Your completion code")
    answers = stored(folder).responses
    assert answers["response"].tolist() == ["queen", "één", "two", "three"]
    assert answers["reloaded"].tolist() == [False, False, True, False]
    assert answers["keystrokes"].tolist() == [5, 3, 3, 5]


def test_verification(tmp_path, firefox):
    folder = six_pictures(tmp_path)
    with served(folder) as url:
        firefox.get(url)
        go_on(firefox, "Consent to take part", "Instructions", "Practice 1 of 1", "That’s right.")
        go_on(firefox, "That was the practice", "Question 1 of 6", "Question 2 of 6", "Question 3 of 6")
        reload_on(firefox, "Question 4 of 6")
        for number in (4, 5, 6):
            sees(firefox, f"Question {number} of 6")
            assert firefox.find_element(By.CLASS_NAME, "scene").size["height"] > 100
            time.sleep(PAUSE_MS / 1000)
            type_on(firefox, f"Question {number} of 6", "f")
        sees(firefox, "Your completion code")
    answers = stored(folder).responses
    assert answers["response"].tolist() == ["true"] * 4 + ["false"] * 3
    assert answers["position"][answers["reloaded"]].tolist() == [5]


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("scale", ["3", "7"], ["3", "7"]),
        ("slider", [Keys.ENTER + Keys.END + Keys.ENTER, Keys.LEFT + Keys.ENTER], ["100", "-1"]),
        ("choice", ["1", "2"], None),
        ("cloze", ["één" + Keys.ENTER, "Two." + Keys.ENTER], ["één", "Two."]),
    ],
    ids=list(SHORT),
)
def test_judgements(tmp_path, firefox, yoked, name, keys, expected):
    task, items, settings = SHORT[name]
    small_study(tmp_path, task, re.sub("practice,.*\n", "", items), settings)
    shown = []
    with served(tmp_path) as url:
        firefox.get(url)
        go_on(firefox, "Consent to take part", "Instructions")
        for at, typed in enumerate(keys):
            text = f"Question {at + 1} of 2"
            if at:
                reload_on(firefox, text)
            sees(firefox, text)
            shown += [span.text for span in firefox.find_elements(By.CSS_SELECTOR, ".option span")][
                at : at + 1
            ]
            time.sleep(PAUSE_MS / 1000)
            type_on(firefox, text, typed)
        sees(firefox, "Your completion code")
    yoked("export", tmp_path)
    assert read_table(tmp_path / "exports" / "responses.csv")["response"].tolist() == (expected or shown)


def test_reading(tmp_path, firefox):
    """A busy machine delays the script's presses, so a listener of the test's own says when they came."""
    practice = {"kind": "practice", "sentence": "Left."}
    sentences(tmp_path, practice, {"question": "Did it rain?", "answer": "no"})
    presses = webdriver.ActionChains(firefox)
    for at in range(len(SENTENCE.split()) + 1):
        presses.send_keys(Keys.SPACE).pause(0.05 * (at % 3 + 1))
    with served(tmp_path) as url:
        firefox.get(url)
        go_on(firefox, "Consent to take part", "Instructions")
        sees(firefox, "Practice 1 of 1")
        time.sleep(PAUSE_MS / 1000)
        type_on(firefox, "Practice 1 of 1", Keys.SPACE)
        sees(firefox, "Left.")
        tab = firefox.current_window_handle
        firefox.switch_to.new_window("tab")
        firefox.close()
        firefox.switch_to.window(tab)
        type_on(firefox, "Left.", Keys.SPACE)
        go_on(firefox, "That was the practice")
        sees(firefox, "Question 1 of 1")
        firefox.execute_script("window.came = []; onkeydown = (event) => came.push(event.timeStamp)")
        time.sleep(PAUSE_MS / 1000)
        presses.perform()
        sees(firefox, "Did it rain?")
        came = firefox.execute_script("return came")
        firefox.refresh()
        sees(firefox, "Did it rain?")
        time.sleep(PAUSE_MS / 1000)
        type_on(firefox, "Did it rain?", "j")
        sees(firefox, "Your completion code")
    answers = stored(tmp_path).responses
    left, read = answers["detail"].map(json.loads)
    assert (answers["response"].tolist(), left["cut"]) == (["", "no"], True)
    assert read == {"times": pytest.approx(np.diff(came).tolist(), abs=1), "cut": False}
