"""The results of Ibex's DashedSentence controller as plain rows of words.

Classic Ibex has columns for a word's number and the word. PennController wraps the same controller, and
puts those two under Parameter and Value. A comprehension question is a later row of the same item.
"""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.measures import WORD_POSITION
from stimuli.support.prose import listed
from stimuli.words import WORD, bare

READING = "_reading"
"""Numbers each time that somebody read a text."""
# Without punctuation, which R turns into dots.
TIME, DESCRIPTION = "readingtime", "sentenceorsentencemd5"
QUESTION, CORRECT = "questionnullifnone", "whetherornotanswerwascorrectnullifna"
ITEM = ("ordernumberofitem", "itemnumber")
BOOKKEEPING = (
    *(TIME, DESCRIPTION, QUESTION, CORRECT, *ITEM, "timetakentoanswer", "newline", "wordnumber", "comments"),
    *("timeresultswerereceived", "resultsreceptiontime", "controllername", "elementnumber", "eventtime"),
    *("innerelementnumber", "pennelementtype", "pennelementname", "parameter", "value"),
)
CHOSEN = ("selection", "choice", "pressedkey", "key")
"""The Parameter under which PennController's Selector, Scale and Key log an answer, or that none came."""
NOTHING = ("NULL", "NA", "undefined")
CONDITIONS, ITEM_SETS = ("condition", "cond"), ("item_set", "item", "item_id", "itemid", "item_no", "itemnum")
KINDS = {"practice": r"practi[cs]e|(?:^|[\W_])(?:prac|training)", "filler": r"filler|^f(?:ill)?(?:$|[\W_\d])"}
RIGHT, WRONG = "(right)", "(wrong)"
"""Stand for answers of which only that is known."""
MD5 = re.compile(r"[0-9a-f]{32}")


def is_dashed(columns: Iterable[str]) -> bool:
    return {TIME, DESCRIPTION} <= set(map(bare, columns))


def word_rows(
    imported: Imported, table: pd.DataFrame, named: Mapping[str, pd.Series], text: str, key: str
) -> pd.DataFrame:
    """With the columns of a plain table, and those that the user `named`. `text` and `key` are the task's."""
    names = {bare(name): name for name in reversed(table.columns)}

    def cells(*wanted: str) -> pd.Series:
        """The first of these that is filled, since one file can have rows of both forms."""
        found = pd.Series("", table.index, str)
        for name in filter(names.__contains__, wanted):
            found = found.mask(found == "", table[names[name]])
        return found.mask(found.isin(NOTHING), "")

    people = table.get("participant", pd.Series("", table.index))
    trials = _runs(people, cells(*ITEM))
    is_word = table[names[TIME]].ne("") & table[names[DESCRIPTION]].ne("")
    classic = cells("wordnumber") != ""
    numbered = pd.to_numeric(cells("wordnumber", "parameter"), errors="coerce")[is_word]
    shown = table.get(WORD, cells("value")).where(classic, table.get("value", ""))[is_word].map(_spaced)
    described = cells(DESCRIPTION)[is_word]
    readings = _runs(trials[is_word], described, numbered.diff().le(0).cumsum())
    sizes = shown.str.split().str.len()

    answers = readings.reindex(table.index).groupby(trials).ffill().to_frame(READING)
    answers["correct"] = cells(CORRECT).map({"1": RIGHT, "0": WRONG})
    asked = table[names[CORRECT]].ne("") if CORRECT in names else pd.Series(False, table.index)
    # A key that only moves on, such as the space bar, answers nothing.
    chosen = cells("parameter").str.casefold().isin(CHOSEN) & table.get("value", people).str.strip().ne("")
    answers["question"] = cells(QUESTION, "parameter").where(asked, "")
    answers["response"] = cells("value", "answer").where(asked, cells("value"))
    answers = pd.concat([answers[asked], answers[chosen & ~asked]]).dropna(subset=READING)
    answers = answers.drop_duplicates(READING)
    unused = ~is_word & ~table.index.isin(answers.index)
    imported.skip("a further question about one text, or one about none", *table["_place"][unused & asked])
    imported.skip("neither a word's time nor an answer about its text", *table["_place"][unused & ~asked])

    rows = table.assign(**named)[is_word].drop(columns=[name for name in table if bare(name) in BOOKKEEPING])
    rows = rows.loc[:, rows.ne("").any().to_numpy() | (rows.columns == "participant")]
    own = answers.set_index(READING).reindex(readings).set_axis(rows.index)
    # A script may log the answer with the trial, and not the element that took it.
    logged = rows.reindex(columns=["question", "correct", "response", key], fill_value="")
    logged = logged.mask(logged.isin(NOTHING), "")
    given = own.reindex(columns=logged.columns.difference(list(named))).reindex(columns=logged.columns)
    given = given.astype(str).fillna("")
    was_asked = own["response"].notna() | logged[["response", "correct"]].ne("").any(axis=1)
    for name in logged:
        rows[name] = given[name].mask(given[name] == "", logged[name]).where(was_asked, "")
    rows = _with_design(imported, rows).assign(
        **{
            text: _sentences(described, shown, readings),
            WORD_POSITION: (sizes.groupby(readings).cumsum() - sizes + 1).astype(str),
            WORD: shown,
            "rt_ms": table[names[TIME]],
            READING: readings,
        }
    )
    imported.skip("no word was shown", *rows["_place"][sizes == 0])
    return rows[sizes > 0]


def _runs(*columns: pd.Series) -> pd.Series:
    return pd.concat([cells.ne(cells.shift()) for cells in columns], axis=1).any(axis=1).cumsum()


def _spaced(text: str) -> str:
    """An underscore joins the words of one window, and is shown as a space."""
    return " ".join(text.replace("_", " ").split())


def _sentences(described: pd.Series, shown: pd.Series, readings: pd.Series) -> pd.Series:
    """A text that was logged as its MD5 is put together from the fullest reading of it."""
    read = shown.groupby([described, readings]).agg(" ".join)
    texts = {}
    for description, versions in read.groupby(level=0):
        # An @ marks the word after which the display stops.
        literal = re.sub(r"(?<!\S)@", "", _spaced(str(description)), count=1)
        texts[description] = max(versions, key=len) if MD5.fullmatch(literal) else literal
    return described.map(texts)


def _with_design(imported: Imported, rows: pd.DataFrame) -> pd.DataFrame:
    """Logged columns come before Ibex's own Type and Group, which newer versions call by other names."""
    newer = "latin_square_group" in rows
    type_, group = ("label", "latin_square_group") if newer else ("type", "group")
    rows = rows.replace({type_: {"unlabeled": ""}, group: {"NULL": ""}})
    sources = {}
    for role, usual in (("condition", (*CONDITIONS, type_)), ("item_set", (*ITEM_SETS, group))):
        if source := next((name for name in usual if name in rows and rows[name].ne("").any()), None):
            sources[role] = imported.roles.get(role, source)
            rows[role] = rows[source].mask(rows[source].isin(NOTHING), "")
    if said := [f"{role} from {source}" for role, source in sources.items() if role != source]:
        imported.remarks.append(f"Taken: {listed(said)}. For another column, add --column ROLE=COLUMN.")
    if "kind" not in rows:
        rows["kind"], found = "test", []
        for kind, pattern in reversed(KINDS.items()):
            for name in rows.columns.intersection([type_, "condition"]):
                matches = rows[name].str.contains(pattern, case=False)
                rows["kind"] = rows["kind"].mask(matches, kind)
                found += [f"{value} as {kind}" for value in rows[name][matches].unique()]
        if found:
            imported.remarks.append(
                f"Read by their names, and not analysed as test items: {listed(dict.fromkeys(found))}. To "
                "change that, give kinds in --items."
            )
    copied = [type_, group, *(name for role, name in sources.items() if name != role)]
    return rows.drop(
        columns=[name for name in copied if name not in ("condition", "item_set")], errors="ignore"
    )
