"""Reading times as other people save them: plain tables, Ibex's results, word means and predictors."""

import hashlib
import json
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.fitting import study_for
from analysis.load.importers.responses import to_responses
from analysis.load.item_numbers import item_numbers
from analysis.load.request import Request
from models.own import table_models
from stimuli.support.errors import UserError
from stimuli.support.tables import named_table
from stimuli.tasks.reading.regions import regions_in
from stimuli.tasks.reading.rows import regions_cell

CAT, DOG = "The cat sat down.", "A dog barked."
HEADER = "participant,sentence,word_position,word,rt_ms"


def read(*files, task="", items=None, folder=None, **columns):
    """The study, the responses, and all notes."""
    options = Options(columns, items, task)
    exports = read_exports(files, options)
    study = study_for(exports, folder, options)
    table, notes = to_responses(exports, study, folder is not None, options)
    return study, table, " ".join(notes)


def times(table):
    return [json.loads(detail)["times"] for detail in table["detail"]]


def reading(person, text, start=300, more="", first=1, named=None):
    return [
        f"{person},{text if named is None else named},{at},{word},{start + at - first}{more}"
        for at, word in enumerate(text.split(), first)
    ]


def divisions(study, table):
    item = table.iloc[0].to_dict()
    return [(name, list(words)) for name, words in study.task.regions(item)], study.task.windows(item)


def test_the_benchmarks_times_load_unedited_with_their_published_means(shared):
    folder = shared / "data/human/reading-times"
    study, table, notes = read(folder / "responses.csv")
    assert (study.task.name, notes) == ("reading", "")
    assert table[["participant", "item_set", "item"]].nunique().tolist() == [800, 18, 36]
    items = table.drop_duplicates("item")
    regions = {
        f"{item['item']}#{at}": name
        for item in items.to_dict("records")
        for name, words in study.task.regions(item)
        for at in words
    }
    observed = study.task.observe(table, study.lexicon).join(table["condition"])
    means = observed.groupby([observed["unit"].map(regions), "condition"])["value"].mean()
    assert len(observed) == 16_000
    assert means.round(1).tolist() == [387.6, 463.8, 385.3, 416.0, 373.6, 400.1]
    (model,) = table_models(folder / "gpt2-surprisal.csv", study)
    run = model.answer(items)
    assert (run.predictor_columns, run.provenance["caveats"]) == (["uncorrected", "corrected"], [])
    assert run.table["covered"].sum() == 492


def test_rows_in_any_order_become_trials(csv_file):
    rows = [*reading("a", CAT), *reading("a", DOG, 400), *reading("b", CAT, 500)[1:3]]
    _, table, notes = read(csv_file(HEADER, *reversed(rows)))
    assert times(table) == [[None, 501, 502, None], [400, 401, 402], [300, 301, 302, 303]]
    assert (table["response"].tolist(), notes, "rt_ms" in table) == ([""] * 3, "", False)


def test_every_row_that_is_not_used_is_named(csv_file):
    rows = [*reading("a", CAT), f"b,{CAT},1,The,", f"b,{CAT},2,cat,slow", f"b,{CAT},3,stood,9"]
    rows += [f"b,{CAT},4,DOWN,410", f"b,{CAT},4,down.,420", f"b,{CAT},?,,800", f",{CAT},1,The,300"]
    _, table, notes = read(csv_file(HEADER, *rows))
    assert times(table) == [[300, 301, 302, 303], [None, None, None, 410]]
    for note in (
        "2 rows not used: its time is blank or not a number (line 6, 7)",
        "word 3 of 'The cat sat down.' is 'sat', where the row has 'stood' (line 8)",
        "a second row for one person's word, where the first counts (line 10)",
        "word_position is not a word's position (line 11)",
        "no participant (line 12)",
    ):
        assert note in notes


@pytest.mark.parametrize("numbered", [False, True])
def test_a_second_reading_does_not_fill_the_gaps_of_the_first(csv_file, numbered):
    first, second = reading("a", CAT, more=",3" * numbered), reading("a", CAT, 600, ",9" * numbered)
    rows = [*second, *first[1:]] if numbered else [*first[1:], *second]
    _, table, notes = read(csv_file(HEADER + ",trial" * numbered, *rows))
    assert times(table) == [[None, 301, 302, 303]]
    assert "4 rows not used: the same person had read that text, and the first reading counts" in notes


@pytest.mark.parametrize("kept", [slice(None), slice(1, 3)])
def test_positions_from_zero_stop_the_import_until_they_are_declared(csv_file, kept):
    path = csv_file(HEADER.replace("word_position", "WordNum"), *reading("a", CAT, first=0)[kept])
    with pytest.raises(UserError, match=r"line 2: .* add --column word_position_from_0=wordnum"):
        read(path)
    assert times(read(path, word_position_from_0="WordNum")[1])[0][1:3] == [301, 302]


def test_a_label_stands_for_the_text_of_each_condition(csv_file):
    other = "The cats sat down."
    rows = [*reading("a", CAT, more=",one", named=7), *reading("b", other, more=",many", named=7)]
    rows += reading("c", CAT, more=",one", named=7)[2:]
    header = "subject,item,position,word,rt,condition"
    _, table, _ = read(csv_file(header, *rows))
    assert table[["sentence", "item_set"]].to_numpy().tolist() == [[CAT, "7"], [other, "7"], [CAT, "7"]]
    assert times(table)[2] == [None, None, 302, 303]
    with pytest.raises(UserError, match=r"item '7' cannot be put together, since word 2 is both 'cat' and"):
        read(csv_file(header.replace("condition", "number"), *rows))


def test_a_text_with_a_word_missing_needs_the_items(csv_file):
    path = csv_file(HEADER.replace("sentence", "label"), *reading("a", CAT, named="s1")[::2])
    with pytest.raises(UserError, match=r"no row has word 2\. Add a column called sentence, or --items"):
        read(path)
    items = csv_file("label,sentence,question,answer", f"s1,{CAT},Did it sit?,yes", name="items.csv")
    study, table, _ = read(path, items=items)
    assert times(table) == [[300, None, 302, None]]
    assert study.task.passes(table, study.lexicon).isna().all()  # The file has no answers to fail.


@pytest.mark.parametrize("positions", [(1, 2, 3), (1, 3, 4)])
@pytest.mark.parametrize("column", ["sentence", "label"])
def test_windows_of_several_words_are_regions(csv_file, positions, column):
    shown = zip(positions, ("The cat", "sat", "down."), ("", "end", "end"), (2.5, 4, 1), strict=True)
    rows = [f"a,{CAT},{at},{words},{400 + at},{region},{bits}" for at, words, region, bits in shown]
    study, table, _ = read(csv_file(HEADER.replace("sentence", column) + ",region,bits", *rows))
    assert times(table) == [[401, None, 400 + positions[1], 400 + positions[2]]]
    regions, windows = divisions(study, table)
    assert regions == [("1", [1, 2]), ("end", [3]), ("end", [4])]
    assert (windows, table["bits"][0]) == ([range(1, 3), range(3, 4), range(4, 5)], "2.5|0|4|1")


def test_what_was_timed_outweighs_the_items_and_files_must_agree(csv_file):
    chunks = csv_file(HEADER, f"a,{CAT},1,The cat,500", f"a,{CAT},2,sat down.,600")
    items = csv_file("sentence,regions", f"{CAT},The | cat sat | down.", name="items.csv")
    study, table, notes = read(chunks, items=items)
    assert divisions(study, table)[1] == [range(1, 3), range(3, 5)]
    assert "the items' regions are not the windows that were timed" in notes
    words = csv_file(HEADER, *reading("b", CAT), name="words.csv")
    for files in ((chunks, words), (words, chunks)):
        with pytest.raises(UserError, match=r"has a time of its own, but 'The cat sat down\.' is divided"):
            read(*files)
    with pytest.raises(UserError, match="was shown in two ways"):
        read(csv_file(HEADER, *reading("b", CAT), f"a,{CAT},1,The cat,500"))


@given(st.data(), st.lists(st.sampled_from(["a", "b", "1", "2", "a:", "|"]), min_size=1, max_size=6))
def test_a_cell_of_regions_is_read_as_it_was_meant(data, words):
    count, sentence = len(words), " ".join(words)
    names = data.draw(
        st.lists(st.sampled_from(["", "a", "1", "x: a", "verb"]), min_size=count, max_size=count)
    )
    edges = sorted({1, count + 1} | data.draw(st.sets(st.integers(1, count))))
    windows = list(map(range, edges, edges[1:]))
    assert [one.words for one in regions_in(sentence, regions_cell(sentence, names, windows))] == windows
    if any(names):
        found = [
            one.name for one in regions_in(sentence, regions_cell(sentence, names, ())) for _ in one.words
        ]
        assert [name.partition(" (region")[0] for name in found] == names


def test_answers_come_along_however_they_are_given(csv_file):
    def passes(columns, *cells):
        rows = [row for at, own in enumerate(cells) for row in reading(f"p{at}", CAT, more=f",{own}")]
        study, table, notes = read(csv_file(f"{HEADER},{columns}", *rows))
        return study.task.passes(table, study.lexicon).fillna(-1).tolist(), notes

    assert passes("response,answer", "yes,yes", "no,yes", ",yes", "NA,NA")[0] == [1, 0, 0, -1]
    assert passes("correct", "TRUE", "FALSE", "NA")[0] == [1, 0, -1]
    assert passes("response,correct", "F,1", "J,1", "F,0")[0] == [1, 1, 0]
    assert passes("response,correct", "F,0", "F,0")[0] == [0, 0]
    assert passes("response,correct", "no,no", "yes,no")[0] == [1, 0]
    assert passes("response,correct", "0,0", "1,0")[0] == [1, 0]
    assert passes("answer,correct", "no,1", "yes,0")[0] == [1, 0]
    assert passes("correct", "5", "1")[0] == [-1, -1]
    assert "None of the 2 answers to questions is right" in passes("response,answer", "L,yes", "R,yes")[1]


def test_a_question_may_have_a_row_of_its_own(csv_file):
    rows = [*reading("a", CAT, more=",,,moving"), *reading("a", DOG, more=",,,moving")]
    rows += [f"a,{DOG},?,,900,no,yes,", "a,,,,900,my comment,,"]
    _, table, notes = read(csv_file(HEADER + ",response,answer,window", *rows))
    assert table[["response", "answer"]].to_numpy().tolist() == [["", ""], ["no", "yes"]]
    assert "1 row not used" in notes and "does not say word or region: window" in notes


def test_a_text_without_spaces_can_be_put_together_from_its_words(csv_file):
    path = csv_file(HEADER, *reading("a", "猫が 寝た。", named="猫が寝た。"))
    with pytest.raises(UserError, match="add --column label=sentence"):
        read(path)
    assert read(path, label="sentence")[1]["sentence"].tolist() == ["猫が 寝た。"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("participant,sentence,where,word,rt_ms", "no column named word_position"),
        ("participant,sentence,word_position,word,speed", "no column named rt_ms"),
        ("participant,passage,word_position,word,rt_ms", "no column named sentence, and no label"),
        ("who,sentence,word_position,word,rt_ms", "Norms have one row for each word, but 4 words have more"),
    ],
)
def test_a_missing_column_is_named(csv_file, header, message):
    with pytest.raises(UserError, match=message):
        read(csv_file(header, *reading("a", CAT), *reading("b", CAT)), task="reading")


@pytest.mark.parametrize("columns", ["position,word,rt,response", "word_position,word,rt_ms,rating"])
def test_ratings_with_a_words_position_stay_ratings(csv_file, columns):
    path = csv_file(f"participant,sentence,{columns}", f"a,{CAT},2,cat,900,7", f"a,{DOG},3,barked,800,5")
    assert read(path)[0].task.name == "rating"


# As Ibex's DashedSentence.js and Question.js name their columns.
COMMON = ["Time results were received", "MD5 hash of participant's IP address", "Controller name"]
COMMON += ["Item number", "Element number", "Type", "Group"]
DASHED = ["Word number", "Word", "Reading time", "Newline?", "Sentence (or sentence MD5)"]
QUESTION = ["Question (NULL if none).", "Answer", "Whether or not answer was correct (NULL if N/A)"]
QUESTION += ["Time taken to answer."]
PENN = ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime"]


def block(names, rows):
    listed = [f"# {at}. {name}." for at, name in enumerate(names, 1)]
    return [
        "# Columns below this comment are as follows:",
        *listed,
        *(",".join(map(str, row)) for row in rows),
    ]


def classic(person, item, type_, group, chunks, described, answer=()):
    def start(controller, element):
        return [1_700_000_000 + person, "f" * 32, controller, item, element, type_, group]

    words = [
        [*start("DashedSentence", 0), at, one, 300 + at, 0, described] for at, one in enumerate(chunks, 1)
    ]
    asked = block(COMMON + QUESTION, [[*start("Question", 1), *answer, 900]]) if answer else []
    return block(COMMON + DASHED, words) + asked


def results(tmp_path, lines):
    (tmp_path / "results").write_text("\n".join(lines) + "\n")
    return tmp_path / "results"


@pytest.mark.parametrize("md5", [False, True])
def test_classic_ibex(tmp_path, md5):
    chunks, text = ["Well%2C", "the cat", "sat."], "Well, the cat sat."
    described = hashlib.md5(text.encode()).hexdigest() if md5 else "Well%2C the_cat sat."
    lines = []
    for person, answer in enumerate([("Yes", 1), ("No", 0), ("NULL", "NULL")]):
        lines += classic(person, 1, "practice", "NULL", DOG.split(), DOG)
        lines += classic(person, 2, "short", 4, chunks, described, ("Did it%2C then?", *answer))
        lines += classic(person, 3, "f", "NULL", CAT.split(), CAT)
    study, table, notes = read(results(tmp_path, lines))
    assert table["kind"].tolist() == ["practice", "test", "filler"] * 3
    tests = table[table["kind"] == "test"]
    assert times(tests) == [[301, 302, None, 303]] * 3
    assert divisions(study, tests)[1] == [range(1, 2), range(2, 4), range(4, 5)]
    columns = ["sentence", "question", "condition", "item_set"]
    assert tests[columns].drop_duplicates().to_numpy().tolist() == [[text, "Did it, then?", "short", "4"]]
    assert study.task.passes(table, study.lexicon).dropna().to_dict() == {1: 1, 4: 0, 7: 0}
    assert "not used" not in notes and "condition from type, item_set from group" in notes


def test_penncontroller_with_logged_columns_and_both_kinds_of_question(tmp_path):
    names = [*COMMON[:3], "Order number of item", "Inner element number", "Label", "Latin Square Group"]
    names += [*PENN, "Item", "Cond", "Group", "Expected"]
    lines = []
    for item, text in enumerate([CAT, DOG], 1):
        start = [1_700_000_000, "f" * 32, "PennController", item, 0, "experiment", "NULL"]
        logged = [1_700_000_000_000, 10 + item, "ab"[item - 1], "A", "F"]
        lines += block(
            [*names, "Comments"], [[*start, "PennController", 0, "_Trial_", "Start", *logged, "NULL"]]
        )
        words = [
            [*start, "Controller-DashedSentence", "ds", at, word, *logged, 300 + at, "false", text, "Any"]
            for at, word in enumerate(text.split(), 1)
        ]
        lines += block([*names, *DASHED[2:], "Comments"], words)
        lines += block([*names, "Comments"], [[*start, "Key", "go", "PressedKey", " ", *logged, "NULL"]])
        if item == 1:
            row = [*start, "Controller-Question", "q", "Did it sit?", "F", *logged, 1, 800, "Any"]
            lines += block([*names, *QUESTION[2:], "Comments"], [row])
        else:
            lines += block([*names, "Comments"], [[*start, "Key", "q", "PressedKey", "J", *logged, "NULL"]])
    study, table, notes = read(results(tmp_path, lines), answer="Expected")
    assert times(table) == [[301, 302, 303, 304], [301, 302, 303]]
    columns = ["item_set", "condition", "group", "question", "response"]
    assert table[columns].to_numpy().tolist() == [
        ["11", "a", "A", "Did it sit?", "F"],
        ["12", "b", "A", "", "J"],
    ]
    assert study.task.passes(table, study.lexicon).tolist() == [1, 0]
    assert "4 rows not used: neither a word's time nor an answer" in notes


def test_real_pcibex_results(shared):
    study, table, notes = read(shared / "data/exports/pcibex/results")
    assert (study.task.name, set(table["sentence"])) == ("reading", {"this is an example"})
    assert times(table) == [[141, 143, 353, 124], [212, 195, 194, 312], [185, 151, 129, 124]]
    assert "8 rows not used: the same person had read that text" in notes


def stories(words, people=0):
    """With the columns of Natural Stories' processed_wordinfo.tsv or processed_RTs.tsv."""
    rows = [(f"w{story}x{zone}", zone, story) for story in (1, 2) for zone in range(1, words + 1)]
    table = pd.DataFrame(rows, columns=["word", "zone", "item"])
    table = table.assign(nItem=80 + table["zone"] % 3, meanItemRT=300.5 + table["zone"])
    if not people:
        return table
    table = pd.DataFrame({"WorkerId": [f"A{at}" for at in range(people)]}).merge(table, how="cross")
    return table.assign(RT=200 + table.index % 97, correct=6).drop(index=3)


def test_word_means_keep_a_row_for_each_word():
    means = stories(300)
    study, table, notes = read(named_table(means, "info.csv"))
    assert (set(table["participant"]), table["item"].nunique()) == ({""}, 2)
    assert table["word_position"].tolist() == means["zone"].tolist()
    assert table[["response", "n"]].astype(float).to_numpy().tolist() == (
        means[["meanItemRT", "nItem"]].to_numpy().tolist()
    )
    assert table["sentence"][0].split() == means["word"][:300].tolist()
    assert "each row is a word's mean" in notes
    (model,) = table_models(named_table(means[["item", "zone", "word"]].assign(bits=2.5), "own.csv"), study)
    assert model.answer(table.drop_duplicates("item")).table["covered"].sum() == 600


def test_single_times_are_averaged_if_they_are_declared_means():
    single = stories(5, people=3).drop(columns="nItem")
    table = read(named_table(single, "rts.csv"), participant="none")[1]
    means = single.groupby(["item", "zone"])["RT"].mean()
    found = table.sort_values(["item", "word_position"])["response"].astype(float)
    assert found.tolist() == pytest.approx(means.tolist())


@pytest.mark.slow
def test_memory_and_the_tidy_file_grow_with_the_rows_and_not_with_their_square():
    def cost(words):
        file = named_table(stories(words, people=2), "rts.csv")
        tracemalloc.start()
        study, table, _ = read(file)
        written = len(named_table(study.task.as_rows(table), "tidy.csv").data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, written

    assert all(long < 5 * short for short, long in zip(cost(250), cost(1000), strict=True))


@pytest.mark.parametrize("people", [0, 2])
def test_the_tidy_table_of_long_texts_reads_back_the_same(yoked, tmp_path, people):
    stories(200, people).assign(bits=lambda rows: rows["zone"] / 4).to_csv(tmp_path / "in.tsv", sep="\t")
    yoked("import", tmp_path / "in.tsv", "--task", "reading", "--out", tmp_path / "tidy.csv")
    first, again = (read(tmp_path / name)[1] for name in ("in.tsv", "tidy.csv"))
    pd.testing.assert_frame_equal(first, again, check_like=True)
    tidy = pd.read_csv(tmp_path / "tidy.csv")
    assert (tidy["bits"] == tidy["word_position"] / 4).all() and tidy["sentence"].count() == 2 * (people or 1)


def test_numbers_by_word_and_by_item_are_predictors(csv_file, tmp_path):
    rows = [
        f"{row},{len(row.split(',')[3])},{len(text)},{start + at},NN"
        for person, start in (("a", 300), ("b", 500))
        for text in (CAT, DOG)
        for at, row in enumerate(reading(person, text))
    ]
    path = csv_file(f"{HEADER},letters,size,residual,tag", *rows)
    study, table, notes = read(path)
    assert "are not one number for each word: residual." in notes
    items = table.drop_duplicates("item").drop(columns=["participant", "response", "detail"])
    request = Request(None, tmp_path, [path], predictors=["letters", "size"])
    ((run,), _) = item_numbers(items, table, study.task, request, [])
    by_method = run.table.set_index("method")
    assert by_method.loc["letters", "letters"].tolist() == [3, 3, 3, 5, 1, 3, 7]
    assert by_method.loc["size", "size"].tolist() == [len(CAT)] * 4 + [len(DOG)] * 3
    assert by_method.loc["size", "word_position"].tolist() == [1, 2, 3, 4, 1, 2, 3]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,The", "word_position is '0', not a number of 1 or more"),
        ("1.5,The", "word_position is '1.5'"),
        ("2,The", "word 2 of 'The cat sat down.' is 'cat', and not 'The'"),
        ("5,.", "word 5 of 'The cat sat down.' does not exist"),
    ],
)
def test_predictions_that_are_out_of_step_are_refused(csv_file, row, message):
    study, table, _ = read(csv_file(HEADER, *reading("a", CAT)))
    (model,) = table_models(
        csv_file("sentence,word_position,word,bits", f"{CAT},{row},3", name="m.csv"), study
    )
    with pytest.raises(UserError, match=f"line 2: {message}"):
        model.answer(table)


def test_a_condition_in_another_letter_case_on_one_word_is_kept(csv_file):
    rows = reading("p", CAT, more=",plain")
    rows[2] = rows[2].replace("plain", "PLAIN")
    assert list(read(csv_file(f"{HEADER},condition", *rows))[1]["condition"]) == ["plain"]
