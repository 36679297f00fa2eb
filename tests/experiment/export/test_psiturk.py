import json
import time

import pytest
from flask import Flask

from analysis.load.importers.responses import read_responses
from experiment.dashboard.routes import Downloads
from experiment.messages import Refused
from experiment.sites import open_site
from stimuli.study import Study
from tests.experiment.export.lab import rows
from tests.serving import stored

pytestmark = pytest.mark.slow


def test_three_headerless_files_hold_every_answer(lab, yoked, tmp_path):
    yoked("export", lab, "--format", "psiturk", "--out", tmp_path)
    trials, events, questions = (
        rows(tmp_path / f"{name}data.csv") for name in ("trial", "event", "question")
    )
    expected = stored(lab).responses
    assert [(who, int(number), json.loads(data)["response"]) for who, number, _, data in trials] == [
        (f"{row.participant}:{row.participant}", row.position - 1, row.response)
        for row in expected.itertuples()
    ]
    assert all(abs(int(row[2]) / 1000 - time.time()) < 3600 for row in trials)
    assert [(len(row), row[1]) for row in events] == [(5, "initialized")] * 12
    assert ["p0005:p0005", "language", "Faroese, from my gran"] in questions

    imported = read_responses([tmp_path / "trialdata.csv"], Study(lab), own_items=True)[0]
    for column in ("item", "response", "rt_ms", "simulated"):
        assert imported[column].tolist() == expected[column].tolist()


def test_recruiter_ids_come_on_request(lab, yoked, tmp_path):
    yoked("export", lab, "--format", "psiturk", "--out", tmp_path, "--recruiter-ids")
    assert rows(tmp_path / "eventdata.csv")[-1][0] == "5f0000000000000000000011:submission11"


def test_the_dashboard_offers_every_format_but_no_ids_in_a_data_set(lab):
    site = open_site(lab)
    with site.open_store() as database, Flask("test").test_request_context():
        downloads = Downloads(site, database)
        assert {downloads.archive(name, False).mimetype for name in site.formats} == {"application/zip"}
        with pytest.raises(Refused):
            downloads.archive("psychds", True)
