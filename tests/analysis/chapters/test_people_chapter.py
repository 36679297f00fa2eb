"""The flow, the methods paragraph and the provenance, on answers small enough to count by eye."""

import pytest

HEADER = "participant,a,a_star,b,b_star,kind,response"


def answers(person, catch="w", test="w", tests=2):
    rows = [f"{person},x,y,c{at},w,catch,{catch}" for at in range(5)]
    return rows + [f"{person},x,y,t{at},w,test,{test}" for at in range(tests)]


def test_everybody_and_every_trial_is_accounted_for(compare, csv_file):
    rows = [*answers("good"), *answers("fine", test="v", tests=3), "good,x,y,t0,w,test,again"]
    rows += [
        *answers("careless", catch="v"),
        *answers("both", catch="v", test=""),
        *answers("blank", test=""),
    ]
    results = compare("--responses", csv_file(HEADER, *rows, "good,x,y,alone,,test,w"))
    assert results.table("participant_flow")[["stage", "count"]].to_numpy().tolist() == [
        ["answered", 5],
        ["left out: more than 3 catch errors", 2],
        ["left out: left a question unanswered", 1],
        ["included", 2],
        ["of included people", 16],
        ["left out: catch trials", 10],
        ["left out: no key and nobody to agree with", 1],
        ["analysed", 5],
    ]
    methods = (results.folder / "methods.txt").read_text(encoding="utf-8")
    for phrase in (
        "5 participants gave 38 responses to 9 items",
        "set aside 1 repeat",
        "more than 3 errors on catch trials or gave a blank answer to any question",
        "We excluded 3 (more than 3 catch errors: 2; left a question unanswered: 1)",
        "2 participants and 5 scored trials on 3 test items",
        "the 1 test item without a key",
    ):
        assert phrase in methods
    assert "Pearson" not in methods


@pytest.mark.slow
def test_the_hash_of_the_responses_follows_their_content_and_not_their_order(compare, csv_file):
    rows = answers("p")
    same, reordered, changed = (
        compare("--responses", csv_file(HEADER, *each)).summary["provenance"]["responses_sha256"]
        for each in (rows, rows[::-1], answers("p", test="v"))
    )
    assert same == reordered != changed
