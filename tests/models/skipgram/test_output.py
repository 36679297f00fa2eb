import numpy as np
import pytest
from gensim.models import KeyedVectors

from models.skipgram.output import write_vectors
from models.vectors.formats import read_vector_file
from models.vectors.gensim_files import EXTENSIONS, is_gensim_file, read_gensim_file

WORDS = ["can't", "no-one", "naïve", "3.14", "猫"]
VECTORS = (np.random.default_rng(0).normal(size=(5, 7)) * np.logspace(-6, 1, 7)).astype(np.float32)


@pytest.mark.parametrize(
    "suffix", ["", ".txt", ".bin", ".BIN", ".txt.gz", ".bin.bz2", ".bin.xz", ".kv.gz", *EXTENSIONS]
)
def test_gensim_and_we_read_back_the_very_same_numbers(tmp_path, suffix):
    path = tmp_path / f"vectors{suffix}"
    write_vectors(path, WORDS, VECTORS)
    assert list(tmp_path.iterdir()) == [path]
    if is_gensim_file(path):
        theirs, [ours] = KeyedVectors.load(str(path)), read_gensim_file(path)
    else:
        theirs = KeyedVectors.load_word2vec_format(path, binary=".bin" in suffix.lower())
        [ours] = read_vector_file(path)
    assert theirs.index_to_key == ours[0] == WORDS
    np.testing.assert_array_equal(theirs[WORDS], VECTORS)
    np.testing.assert_array_equal(ours[1], VECTORS)
    assert len(theirs.most_similar("naïve")) == 4


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "vectors.bin"
    path.write_text("old")
    with pytest.raises(ValueError, match="longer"):
        write_vectors(path, WORDS[:3], VECTORS)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
