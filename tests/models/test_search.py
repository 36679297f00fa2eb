import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from models.vectors import fast_search
from models.vectors.search import TOP, Query, method_scores, reference_search
from models.vectors.space import unit_rows


@given(
    seed=st.integers(0, 10**6),
    size=st.sampled_from([3, 4, 18, 103, 129, 2049, 4500]),
    count=st.integers(0, 8),
    share=st.sampled_from([0, 0.5, 1]),
    max_terms=st.sampled_from([5, fast_search.MAX_TERMS]),
)
def test_the_fast_search_matches_the_reference(seed, size, count, share, max_terms):
    rng = np.random.default_rng(seed)
    vectors, allowed = unit_rows(rng.normal(size=(size, 16))), rng.random(size) < share
    trivials = [rng.permutation(size)[: rng.integers(3, 8)].tolist() for _ in range(count)]
    queries = [Query(tuple(rows[:3]), rows) for rows in trivials]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fast_search, "MAX_TERMS", max_terms)
        fast = fast_search.search(vectors, queries, allowed)
    plain = reference_search(vectors, queries, allowed)
    np.testing.assert_array_equal(fast.trivial, plain.trivial)
    np.testing.assert_array_equal(fast.rows < 0, plain.rows < 0)
    for query, ours, theirs in zip(queries, fast.rows, plain.rows, strict=True):
        # Rounding may swap two words that all but tie, so their scores are compared.
        scores = method_scores(vectors, vectors[list(query.terms)])
        np.testing.assert_allclose(
            *(np.take_along_axis(scores, rows, 1) for rows in (ours, theirs)), atol=1e-5
        )


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
def test_the_fast_search_matches_gensim():
    rng = np.random.default_rng(1)
    keyed = KeyedVectors(100)
    keyed.add_vectors([f"w{row}" for row in range(3000)], rng.normal(size=(3000, 100)))
    terms = [rng.choice(3000, 3, replace=False).tolist() for _ in range(25)]
    queries = [Query(tuple(rows), rows) for rows in terms]
    found = fast_search.search(unit_rows(keyed.vectors), queries, np.ones(3000, bool))
    for rows, best in zip(terms, found.rows, strict=True):
        a, a_star, b = (f"w{row}" for row in rows)
        baseline, offset, multiplication = ([f"w{row}" for row in method] for method in best)
        near_b = [word for word, _ in keyed.most_similar(b, topn=TOP + 2) if word not in (a, a_star)]
        assert baseline == near_b[:TOP]
        assert offset == [word for word, _ in keyed.most_similar([a_star, b], [a], topn=TOP)]
        # gensim adds 0.000001 to the denominator where we add 0.001, which can swap close neighbours.
        theirs = [word for word, _ in keyed.most_similar_cosmul([a_star, b], [a], topn=TOP)]
        assert multiplication[0] == theirs[0]
        assert len(set(multiplication) & set(theirs)) >= TOP - 1
