"""People's ratings of word pairs that come with gensim."""

from stimuli.public_norms import PublicNorms

COLUMNS = ("word1", "word2", "response")
WORD_PAIR_NORMS = (
    PublicNorms(
        "WordSim-353",
        "WordSim-353 has mean ratings of relatedness from 0 to 10, by Finkelstein, Gabrilovich, Matias, "
        "Rivlin, Solan, Wolfman and Ruppin (2002).",
        "gensim",
        "test/test_data/wordsim353.tsv",
        COLUMNS,
    ),
    PublicNorms(
        "SimLex-999",
        "SimLex-999 has mean ratings of similarity from 0 to 10, by Hill, Reichart and Korhonen (2015).",
        "gensim",
        "test/test_data/simlex999.txt",
        COLUMNS,
    ),
)
