import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.network import combination_factors, fit_network, squared_distances

quick = settings(derandomize=True, max_examples=25, deadline=None)


@quick
@given(st.integers(0, 1000), st.integers(1, 6))
def test_the_matrix_product_gives_the_plain_distances(seed, emphasised):
    rng = np.random.default_rng(seed)
    patterns, centres, emphasis = rng.normal(size=(5, 6)), rng.normal(size=(4, 6)), rng.random((4, emphasised))
    counts = np.hstack([np.ones((4, 6 - emphasised)), emphasis])
    plain = (counts * (patterns[:, None] - centres) ** 2).sum(-1)
    np.testing.assert_allclose(squared_distances(patterns, centres, emphasis), plain, atol=1e-9)


def test_the_weights_are_the_pseudo_inverses_and_the_ridge_shrinks_them():
    rng = np.random.default_rng(0)
    similarities, targets = rng.random((30, 8)), rng.random(30)
    weights = combination_factors(similarities, targets)
    np.testing.assert_allclose(weights, np.linalg.pinv(similarities) @ targets, atol=1e-7)
    assert np.linalg.norm(combination_factors(similarities, targets, 5.0)) < np.linalg.norm(weights)


def test_graded_targets_are_met_between_the_samples():
    taught, between = np.linspace(0, 1, 11)[:, None], np.array([[0.25], [0.65]])
    network = fit_network(taught, taught[:, 0] ** 2, taught, 0.2)
    np.testing.assert_allclose(network.respond(between), between[:, 0] ** 2, atol=0.01)


def test_a_large_support_is_invariant_but_unreliable():
    def ring(degrees):
        return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    taught, unseen, stranger = ring(np.arange(0, 360, 45)), ring(np.arange(20, 360, 45)), np.array([[1.6, 0.0]])
    small, large = (fit_network(taught, np.ones(8), taught, support) for support in (0.2, 2.0))
    assert small.respond(unseen).min() < 0.5 < 0.99 < large.respond(unseen).min()
    assert small.respond(stranger) < 0.1 < 0.7 < large.respond(stranger)


@quick
@given(st.integers(0, 1000), st.integers(1, 6))
def test_isodata_finds_how_many_clusters_there_are(seed, count):
    truth = np.arange(count).repeat(12)
    patterns = 10 * np.eye(6)[truth] + np.random.default_rng(seed).normal(0, 0.2, (len(truth), 6))
    labels = isodata(patterns, max_error=1.5, min_separation=3)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == count
    assert np.abs(cluster_means(patterns, labels).max(1) - 10).max() < 0.5


def test_isodata_keeps_to_a_limit_and_ends_when_splits_and_merges_fight():
    patterns = np.random.default_rng(0).normal(size=(60, 3))
    assert len(set(isodata(patterns, 0, max_clusters=7))) == 7
    assert len(set(isodata(patterns, 0.1, min_separation=100))) < 10
