import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight_imaging.rigid import direction
from view_bubbles.bubbles import STATIONS, bubble_extents
from view_bubbles.cover import cover_sphere, greedy_cover
from view_bubbles.sphere import neighbours

AZIMUTHS, ELEVATIONS = (each.ravel() for each in np.meshgrid(np.arange(0, 360, 10), np.arange(0, 90, 10)))
GRID = direction(AZIMUTHS, ELEVATIONS)
FADING = np.broadcast_to(1 - STATIONS, (len(GRID), 4, len(STATIONS)))


@settings(derandomize=True, max_examples=30)
@given(st.integers(0, 1000), st.integers(1, 30))
def test_the_greedy_cover_leaves_nothing_open(seed, count):
    rng = np.random.default_rng(seed)
    members = (rng.random((count, count)) < 0.2) | np.eye(count, dtype=bool)
    chosen = greedy_cover(members, np.ones(count))
    assert members[chosen].any(0).all() and len(set(chosen)) == len(chosen)
    assert members[chosen[0]].sum() == members.sum(1).max()


def test_a_bubble_ends_where_either_side_drops_below_tau():
    similarities = FADING[:1].copy()
    similarities[0, 2] = 1 - 2 * STATIONS
    np.testing.assert_allclose(bubble_extents(similarities, 0.8), [[0.1, 0.2]])


def test_a_higher_tau_keeps_more_views():
    counts = [len(cover_sphere(GRID, FADING, tau, 1000).chosen) for tau in (0.5, 0.75, 0.95)]
    assert counts[0] < counts[1] < counts[2]


def test_a_limit_lowers_tau_and_still_covers_the_hemisphere():
    cover = cover_sphere(GRID, FADING, 0.99, 30)
    assert 20 <= len(cover.chosen) <= 30 and cover.tau < 0.99
    assert np.degrees(np.arccos((GRID @ GRID[cover.chosen].T).max(1).min())) < 30


def test_borders_follow_the_compass_and_stop_at_the_last_ring():
    found = neighbours(GRID)
    assert found[36].tolist() == [37, 72, 71, 0]
    assert found[0, 3] == -1
