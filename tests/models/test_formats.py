import bz2
import gzip
import lzma
import pickle
from fractions import Fraction

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from models.vectors.formats import BLOCK_WORDS, read_vector_file
from models.vectors.store import open_space, stamp
from stimuli.support.errors import UserError

WORDS = ["the", "Café", "can't", "#", "nan", "2016", "no_one", "日本", "a\xa0b", '"']
WRITERS = {
    "word2vec.txt": lambda keyed, path: keyed.save_word2vec_format(path),
    "word2vec.bin": lambda keyed, path: keyed.save_word2vec_format(path, binary=True),
    "glove.txt": lambda keyed, path: keyed.save_word2vec_format(path, write_header=False),
}


def keyed_vectors(words=WORDS, matrix=None):
    if matrix is None:
        matrix = np.random.default_rng(0).normal(size=(len(words), 12)).astype(np.float32)
    keyed = KeyedVectors(matrix.shape[1])
    keyed.add_vectors(words, matrix)
    return keyed


def assert_reads_as(path, keyed):
    space = open_space(str(path))
    assert space.words == keyed.index_to_key
    np.testing.assert_allclose(space.vectors, keyed.get_normed_vectors(), atol=1e-6)


def parsed(path):
    blocks = list(read_vector_file(path))
    return [word for words, _ in blocks for word in words], np.vstack([matrix for _, matrix in blocks])


@pytest.mark.parametrize("packing", ["", ".gz"])
@pytest.mark.parametrize("name", [*WRITERS, "vectors.kv"])
def test_what_gensim_writes_reads_back(tmp_path, name, packing):
    keyed = keyed_vectors([*WORDS, *(f"w{number}" for number in range(BLOCK_WORDS))])
    path = tmp_path / (name + packing)
    WRITERS.get(name, KeyedVectors.save)(keyed, str(path))
    assert_reads_as(path, keyed)


@pytest.mark.parametrize(("kind", "options"), [(Word2Vec, {}), (FastText, {"bucket": 50})])
def test_trained_models_and_their_vec_files(tmp_path, kind, options):
    model = kind([WORDS] * 5, vector_size=6, workers=1, epochs=1, **options)
    model.save(str(tmp_path / "trained.model"))
    model.wv.save_word2vec_format(str(tmp_path / "trained.vec"))
    assert_reads_as(tmp_path / "trained.model", model.wv)
    assert_reads_as(tmp_path / "trained.vec", model.wv)


@pytest.mark.parametrize("name", WRITERS)
@given(data=st.data())
def test_round_trip(tmp_path, name, data):
    word = st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=1, max_size=8)
    words = data.draw(st.lists(word, min_size=1, max_size=8, unique=True))
    finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
    matrix = data.draw(arrays(np.float32, (len(words), data.draw(st.integers(2, 9))), elements=finite))
    WRITERS[name](keyed_vectors(words, matrix), str(tmp_path / name))
    read_words, read_matrix = parsed(tmp_path / name)
    assert read_words == words
    np.testing.assert_array_equal(read_matrix, matrix)


CLEAN = "2 2\ncafé 0.5 1.5\ntea -1.0 2.0\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", " \n").encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.replace(".", ",").encode(),
        CLEAN.strip().encode(),
        *(CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        *(CLEAN[4:].replace(" ", separator).encode() for separator in (",", ", ", ";")),
        CLEAN.replace(".", ",").replace(" ", ";").replace("\n", ";;\r\n;;\r\n").encode(),
        f"# My vectors\n{CLEAN}".encode(),
        '"V1" "V2"\n"café" 0.5 1.5\n"tea" -1 2\n'.encode(),
        '"","V1","V2"\n"café",0.5,1.5\n"tea",-1,2\n'.encode(),
        *(packer.compress(CLEAN.encode()) for packer in (bz2, lzma)),
        b"2 2\ncaf\xc3\xa9 " + np.float32([0.5, 1.5]).tobytes() + b"\ntea " + np.float32([-1, 2]).tobytes(),
    ],
    ids=range(20),
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    words, matrix = parsed(tmp_path / "vectors")
    assert (words, matrix.tolist()) == (["café", "tea"], [[0.5, 1.5], [-1, 2]])


@pytest.mark.parametrize("header", [",0,1,2", "word,0,1,2", "word,d1,d2,d3"])
def test_a_table_from_pandas(tmp_path, header):
    (tmp_path / "vectors.csv").write_text(f'{header}\n",",1,2,3\nno one,4,5,6\n')
    words, matrix = parsed(tmp_path / "vectors.csv")
    assert (words, matrix.tolist()) == ([",", "no one"], [[1, 2, 3], [4, 5, 6]])


def test_binary_floats_that_spell_letters(tmp_path):
    (tmp_path / "vectors.bin").write_bytes(b"1 2\na A\nAAB BB")
    assert parsed(tmp_path / "vectors.bin")[1].tobytes() == b"A\nAAB BB"


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("width", [10, 300])
def test_binary_words_with_spaces(tmp_path, end, width):
    phrases = ["green tea", "vitamin C", "no one at all", "crème brûlée", "route 66"]
    words = [*phrases, *(f"w{number}" for number in range(3000)), "the end"]
    matrix = np.random.default_rng(1).normal(size=(len(words), width)).astype("<f4")
    rows = (f"{word} ".encode() + row.tobytes() + end for word, row in zip(words, matrix, strict=True))
    (tmp_path / "vectors.bin").write_bytes(b"%d %d\n" % matrix.shape + b"".join(rows))
    read_words, read_matrix = parsed(tmp_path / "vectors.bin")
    assert read_words == words
    np.testing.assert_array_equal(read_matrix, matrix)


@pytest.mark.parametrize(
    ("content", "guessed"), [("2 2\narea 51 1 2\ntea 3 4\n", True), ("area 51,1,2\ntea,3,4\n", False)]
)
def test_a_phrase_may_end_in_a_number_where_the_width_is_known(tmp_path, capsys, content, guessed):
    (tmp_path / "vectors.txt").write_text(content)
    words, matrix = parsed(tmp_path / "vectors.txt")
    assert (words, matrix.tolist()) == (["area 51", "tea"], [[1, 2], [3, 4]])
    assert ("part of its word" in capsys.readouterr().err) == guessed


def test_guesses_are_told_of(tmp_path, capsys):
    (tmp_path / "czech.txt").write_bytes("někdo 1 2\nněco 3 4.2".encode("cp1250"))
    parsed(tmp_path / "czech.txt")
    said = capsys.readouterr().err
    assert said.count("cp1250") == 1
    assert "'někdo'" in said
    assert "may be truncated" in said


def test_utf8_far_into_a_file_beside_a_word_that_was_cut(tmp_path, capsys):
    start = (b"w" * 2000 + b" 1 2\n") * 2200
    (tmp_path / "late.txt").write_bytes(start + "café 1 2\n".encode() + b"th\xc3 3 4\n")
    assert parsed(tmp_path / "late.txt")[0][-2:] == ["café", "th\ufffd"]
    assert capsys.readouterr().err.count("damaged character") == 1


def test_spaced_zero_and_repeated_words(tmp_path):
    (tmp_path / "glove.txt").write_text("a 3 4\n. . . 0 2\npad 0 0\na 1 0\n")
    space = open_space(str(tmp_path / "glove.txt"))
    assert space.words == ["a", ". . ."]
    np.testing.assert_allclose(space.vectors, [[0.6, 0.8], [0, 1]])
    assert space.facts["zero_or_repeated_words"] == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"0 3\n", "no word vectors"),
        (b"3 2\na 1 2\nb 1 2\n", "2 words, but its first line announces 3"),
        (b"1 2\na 1 2\nb 1 2\n", "2 words, but its first line announces 1"),
        (b"a 1 2\nb 1", "line 2: 1 numbers instead of 2. It looks like a truncated"),
        (b"a 1 2\nb 0.5 2 3\n", "line 2: 3 numbers instead of 2"),
        (b"a 1 2\nb 1e-05 2 3\n", "line 2: 3 numbers instead of 2"),
        (b"a 1 2\nb 0 2 3\n", "line 2: 3 numbers instead of 2"),
        (b"2 2\na 1 2 3\nb 1 2 3\n", "line 2: 3 numbers instead of 2"),
        (b"word,x,y,z\na,,2,3\nb,1,2,3\n", "line 2: cell 2 is empty"),
        (b"word,x,y,z\na,1,2,\nb,1,2,3\nc,1,2,3\n", "line 2: 2 numbers instead of 3"),
        (b"a\t1\t\t3\nb\t1\t2\t3\nc\t1\t2\t3\n", "line 1: 2 numbers instead of 3"),
        (b"a 1 2\nb 1 x\n", "line 2: 'x' is not a number"),
        (b"a 1 2\nb 1 nan\n", "'b' is not all finite"),
        (b"a|1|2\n", "separated by spaces"),
        (b"a 1 2\nb 1 -", "'-' is not a number. It looks like a truncated"),
        (b"a,1,2\nb,1", "line 2: 1 numbers instead of 2. It looks like a truncated"),
        (b"a 1 x\nb 1 2\n", "line 1: 'x' is not a number"),
        ("a 1 −2 3\nb 1 −2 3\n".encode(), "line 1: '−2' is not a number"),
        pytest.param(b"a 1 2\n" + bytes(2**20), "line 2: longer than the limit.*truncated", id="zeros"),
        (b"\n<!doctype html>", "web page"),
        (b"1 999999\n", "1 to 20,000"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs", "LFS pointer"),
        (b"PK\x03\x04", "zip archive"),
        (b"\x1f\x8b not gzip at all", "damaged"),
        (pickle.dumps([]), "pickle"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(UserError, match=rf"bad\.txt.*{cause}"):
        open_space(str(tmp_path / "bad.txt"))


@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.txt", "glove.txt", "vectors.kv"])
@given(share=st.floats(0.01, 0.85))
def test_a_truncated_file_is_refused(tmp_path, name, share):
    path = tmp_path / name
    WRITERS.get(name, KeyedVectors.save)(keyed_vectors(), str(path))
    # With no count of its words, only its compression shows that a GloVe file is whole.
    content = gzip.compress(path.read_bytes()) if name == "glove.txt" else path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=f"{name}.*truncated"):
        open_space(str(path))


PIECES = st.sampled_from(
    [b"a", b"1", b"0.5", b"1e99", b'""', *(bytes([c]) for c in b' \t\n,;"\0\x1c\x85\xa0')]
)


@given(
    content=st.binary(max_size=60) | st.lists(PIECES, max_size=20).map(b"".join),
    header=st.sampled_from([b"", b"2 2\n", b"\xff\xfe", b"a 1 2\n"]),
)
def test_any_bytes_give_unit_vectors_or_a_message(tmp_path_factory, content, header):
    path = tmp_path_factory.mktemp("noise") / "noise"
    path.write_bytes(header + content)
    try:
        np.testing.assert_allclose(np.linalg.norm(open_space(str(path)).vectors, axis=1), 1, atol=1e-5)
    except UserError as error:
        assert str(path) in error.message


def test_a_gensim_file_may_hold_only_vectors(tmp_path):
    path = tmp_path / "other.kv"
    path.write_bytes(pickle.dumps(Fraction(1, 2)))
    with pytest.raises(UserError, match=r"would run fractions\.Fraction"):
        open_space(str(path))
    keyed = keyed_vectors()
    setattr(keyed, "__scipys", ["extra"])
    path.write_bytes(pickle.dumps(keyed))
    with pytest.raises(UserError, match="further pickles"):
        open_space(str(path))


def test_arrays_beside_a_gensim_file_are_part_of_it(tmp_path):
    path, arrays_path = tmp_path / "big.kv", tmp_path / "big.kv.vectors.npy"
    keyed = keyed_vectors()
    keyed.save(str(path), separately=["vectors"])
    assert_reads_as(path, keyed)
    before = stamp(path)
    np.save(arrays_path, -keyed.vectors)
    assert stamp(path) != before
    assert_reads_as(path, keyed_vectors(matrix=-keyed.vectors))
    arrays_path.unlink()
    with pytest.raises(UserError, match=r"Keep its \.npy files"):
        open_space(str(path))
