import bz2
import gzip
import lzma
import tarfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.skipgram import corpus as corpus_module
from models.skipgram import texts, tokeniser
from models.skipgram.corpus import tokenise
from stimuli.support.errors import UserError

TEXT = "No-one can’t, CANNOT!\nCafé au lait\n"
SENTENCES = [["no-one", "can't", "cannot"], ["café", "au", "lait"]]


def sentences(corpus, block=2**18):
    numbers = np.concatenate(list(corpus.blocks(block)))
    spelled = ["\n", *corpus.spell(np.arange(1, numbers.max() + 1))]
    return [line.split() for line in " ".join(spelled[number] for number in numbers).split("\n")[:-1]]


def tokenised(folder, data):
    (folder / "text").write_bytes(data)
    return tokenise(folder / "text", folder / "corpus")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Nobody'--well (anyone)...so", "nobody well anyone so"),
        (
            'He left. "Why?" Dr. J. Lee of the U.S. paid 3,000.50',
            "he left | why | dr j lee of the u s paid 3,000.50",
        ),
        ("new_york no\u2010one soft\u00adhyphen cafe\u0301", "new_york no-one softhyphen café"),
        ("\ufeffहिन्दी ΛΌΓΟΣ\u00a0b", "हिन्दी λόγος b"),
        ("a\rb\r\n\r\n  ...  \nc", "a | b | c"),
        ("x " + "y" * 101 + " z", "x z"),
    ],
)
def test_words_and_sentences(tmp_path, text, expected):
    assert " | ".join(map(" ".join, sentences(tokenised(tmp_path, text.encode())))) == expected


@pytest.mark.parametrize(
    "data",
    [
        *(compress(TEXT.encode()) for compress in (bytes, gzip.compress, bz2.compress, lzma.compress)),
        *(TEXT.replace("\n", "\r\n").encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        TEXT.encode("utf-16-le"),
    ],
)
def test_every_way_of_saving_gives_the_same_corpus(tmp_path, data):
    assert sentences(tokenised(tmp_path, data)) == SENTENCES


def test_a_folder_is_read_in_order_without_its_hidden_files(tmp_path):
    for name, data in {
        "b/z.gz": gzip.compress(b"three"),
        "a.txt": b"one two",
        ".git/x": b"no",
        "c": b"",
    }.items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "in" / name).write_bytes(data)
    assert sentences(tokenise(tmp_path / "in", tmp_path / "out")) == [["one", "two"], ["three"]]


def test_stray_bytes_are_counted_each_time(tmp_path):
    corpus = tokenised(tmp_path, b"one\xff\xfetwo one\xff\xfetwo three\0")
    assert sentences(corpus) == [["one", "two", "one", "two", "three"]]
    assert corpus.facts["stray_bytes"] == 5


def test_a_stray_byte_does_not_garble_the_other_words(tmp_path):
    corpus = tokenised(tmp_path, "été où ".encode() + b"\xe9 " + "très".encode())
    assert sentences(corpus) == [["été", "où", "très"]]


def test_what_is_not_a_corpus_is_named_and_leaves_nothing(tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("empty"))
    for data, cause in [
        (b" ... \n", "no words"),
        (gzip.compress(b"word " * 9999)[:-20], "truncated"),
        ((tmp_path / "a.tgz").read_bytes(), "tar archive"),
        (b"word\0\0\0" * 99, "not text"),
    ]:
        with pytest.raises(UserError, match=cause):
            tokenised(tmp_path, data)
        assert not (tmp_path / "corpus").exists()


@given(
    st.lists(st.lists(st.text("abé", min_size=1, max_size=4), max_size=12), max_size=20), st.integers(9, 40)
)
def test_blocks_and_a_full_table_change_nothing(tmp_path, monkeypatch, lines, block):
    monkeypatch.setattr(texts, "BLOCK_BYTES", block)
    monkeypatch.setattr(tokeniser, "REMEMBERED_BYTES", 16)
    monkeypatch.setattr(corpus_module, "MAX_SENTENCE_WORDS", 5)
    lines = [["first"], *lines]
    corpus = tokenised(tmp_path, "\n".join(map(" ".join, lines)).encode())
    expected = [line[start : start + 5] for line in lines for start in range(0, len(line), 5)]
    assert sentences(corpus, block) == expected
    counts = Counter(word for line in lines for word in line)
    assert corpus.counts().tolist() == [0, *counts.values()]
    assert (corpus.facts["tokens"], corpus.facts["sentences"]) == (counts.total(), len(expected))
    assert corpus.is_complete()


def test_a_sample_has_whole_sentences_from_everywhere(tmp_path):
    corpus = tokenised(tmp_path, "".join(f"{number} a b c d e f g\n" for number in range(100_000)).encode())
    sample = corpus.sample(2000, 1, tmp_path / "sample")
    drawn = sentences(sample)
    assert all(sentence[1:] == list("abcdefg") for sentence in drawn)
    numbers = [int(sentence[0]) for sentence in drawn]
    assert numbers == sorted(set(numbers))
    assert np.bincount(np.array(numbers) // 25_000) == pytest.approx([500] * 4, abs=70)
    assert (sample.facts["sentences"], sample.facts["tokens"], sample.counts().max()) == (2000, 16_000, 2000)
    assert corpus.sample(2000, 1, tmp_path / "again").facts == sample.facts
    assert corpus.sample(100_000, 1, tmp_path / "all").facts == corpus.facts
