"""`yoked resume-link` for a psiTurk task."""

from tests.experiment.psiturk.workers import Worker, error_number, trials
from tests.serving import application


def issue(yoked, task):
    return yoked("resume-link", task, "WORKER0001", "--url", "http://localhost/").stdout.strip()


def follow(worker, link):
    address, _, token = link.partition("#")
    worker.client.get(address)
    return worker.client.post(address, data={"token": token}, follow_redirects=True)


def test_only_the_latest_link_opens_the_record_and_only_once(task, yoked, each_database):
    with application(task) as app:
        first, second, third = Worker(app).enter(), Worker(app), Worker(app)
        first.put(data=trials(3))
        housemate = Worker(app, "other")
        housemate.client = second.client
        housemate.enter()
        ended, link = issue(yoked, task), issue(yoked, task)
        for wrong in (ended, link.partition("#")[0]):
            assert error_number(follow(second, wrong)) == 1008
        assert error_number(second.visit("exp")) == 1008
        without_cookies = Worker(app)
        without_cookies.client = app.test_client(use_cookies=False)
        assert error_number(follow(without_cookies, link)) == 9999

        for _ in range(2):
            assert "Begin Experiment" in follow(second, link).text
        second.enter().put(data=trials(5))
        assert second.record()["data"] == trials(5)
        housemate.put(data=trials(1))
        first.put(403, data=trials(4))
        assert error_number(follow(third, link)) == 1008

        second.visit("complete")
        assert "externalSubmit" in follow(third, issue(yoked, task)).text


def test_a_link_needs_an_address_and_a_record(task, yoked):
    with application(task) as app:
        Worker(app).enter()
    assert "--url" in yoked("resume-link", task, "p0001", status=2).stderr
    yoked("forget", task, "p0001", "--yes")
    assert "erased" in yoked("resume-link", task, "p0001", "--url", "http://localhost", status=2).stderr
