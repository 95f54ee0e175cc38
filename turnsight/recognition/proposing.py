"""Proposing: where refinement should start, in waves that each heed what the ones before found."""

from collections.abc import Iterator, Sequence

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.dense_search import search_densely, smallest_radius_px
from turnsight.recognition.edge_scan import EdgeScan
from turnsight.recognition.hypothesis import Hypothesis, at_pose
from turnsight.recognition.refining import Starts
from turnsight.recognition.retrieval import retrieve, sought_patterns
from turnsight.recognition.rivals import same_pose, settle, turned
from turnsight.recognition.scene import Scene
from turnsight.recognition.schedule import Schedule
from turnsight.recognition.verifying import accepted
from turnsight.recognition.window import Window, cut_window
from turnsight.settings import Search
from turnsight_imaging.rigid import ray_rotation, rigid

# The diameter of an object's circle, over the longer side of its box: at the least, and for a near square.
_SLIMMEST, _SQUAREST = 1.03, 1.35
# The dense search copes with objects down to this many times smaller than it is meant for.
_TOO_SMALL = 1.6
# Beside it, and unless rolls are limited to this, the edge scan pays only from this radius up.
_FEW_ROLLS, _LARGE_PX = np.radians(45), 48
# Where it alone must give a best guess, each model gets so many of its peaks.
_PEAKS_FOR_A_GUESS = 8
# A window gives so many poses. The first few also go straight to the jets.
_POSES, _NEAR_POSES, _RIVAL_POSES = 5, 1, 4
# An occluded object seems smaller than it is, so each pose starts at these sizes.
_GROWTHS, _USUAL_GROWTH = (1.03, 1.2), 1.1
# A window in which no pattern responds this much is given up.
_LEAST_RESPONSE = 0.064
# Rivals are sought for hypotheses with at least these log odds.
_CONTENDING_ODDS = -2.5
# They are spun on the table by these angles or, off it, turned about their axes by this one and enlarged.
_SPINS = np.radians([0, 30, -30, 75, -75, 115, -115, 150, -150, 180]).tolist()
_NUDGE, _NUDGE_GROWTH = np.radians(22), 1.06


class Proposer:
    """Proposes a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max_roll_deg))
        self._edge_scan = EdgeScan(models, self._max_roll)

    def propose(self, scene: Scene, search: Search, verified: Sequence[Hypothesis]) -> Iterator[Starts]:
        """Waves of starts. The caller adds what each wave gave to `verified`, before it asks for the next."""
        largest_px = search.max_size_px or max(scene.width, scene.height)
        radii_px = search.min_size_px * _SLIMMEST / 2, largest_px * _SQUAREST / 2
        # The dense search takes care of faint objects, unless they are too small for it.
        faint = search.quick or smallest_radius_px(scene) > _TOO_SMALL * radii_px[0]
        smallest_px = radii_px[0] if faint or self._max_roll < _FEW_ROLLS else max(radii_px[0], _LARGE_PX)
        peaks = _PEAKS_FOR_A_GUESS if search.quick and search.min_score == 0 else 0
        yield Starts([], self._edge_scan.propose(scene, (smallest_px, radii_px[1]), faint, peaks))
        if not search.quick:
            yield from self._dense_waves(scene, radii_px, verified, guessing=search.min_score == 0)
        settled = settle(scene, verified)
        reported = accepted(settled, search.min_score)
        yield self._rivals(scene, [each for each in settled if each.odds > _CONTENDING_ODDS or each in reported])

    def _dense_waves(
        self, scene: Scene, radii_px: tuple[float, float], verified: Sequence[Hypothesis], guessing: bool
    ) -> Iterator[Starts]:
        schedule = Schedule(scene, search_densely(scene, self._models, radii_px, self._max_roll), guessing)
        while wave := schedule.next_wave(settle(scene, verified)):
            starts = Starts([], [])
            for proposal in wave:
                camera = scene.camera_for(proposal.model)
                aim, radius = ray_rotation(camera.rays(proposal.middle_px)), proposal.radius_px / camera.focal_px
                window = cut_window(scene, proposal.model, aim, radius)
                _extend(scene, starts, self._poses(proposal.model, window, _POSES, 0 if guessing else _LEAST_RESPONSE))
            yield starts

    def _rivals(self, scene: Scene, contenders: Sequence[Hypothesis]) -> Starts:
        starts = Starts([], [])
        for best in contenders:
            assert best.patterns is not None
            poses = self._poses(best.model, best.patterns.window, _RIVAL_POSES)
            distinct = [each for each in poses if not same_pose(_at_distance(each, best.estimate.distance), best)]
            _extend(scene, starts, distinct)
            starts.rough.extend(each for each in turned(best, [np.pi]) if not same_pose(each, best))
            nudged = [best, *turned(best, [_NUDGE, -_NUDGE])]
            enlarged = [_at_distance(each, best.estimate.distance / _NUDGE_GROWTH) for each in nudged]
            starts.rough.extend(_rested(scene, best, _SPINS) or enlarged)
        return starts

    def _poses(self, model: Model, window: Window, most: int, least: float = 0.0) -> list[Hypothesis]:
        return retrieve(model, window, sought_patterns(model, self._max_roll), most, least)


def _extend(scene: Scene, starts: Starts, poses: Sequence[Hypothesis]) -> None:
    for each in poses:
        rested = _rested(scene, each)
        growths = [_USUAL_GROWTH] if rested else _GROWTHS
        starts.rough.extend([*rested, *(_at_distance(each, each.estimate.distance / growth) for growth in growths)])
    near = (each for at, each in enumerate(poses) if at < _NEAR_POSES or not each.model.metric)
    starts.near.extend(_at_distance(each, each.estimate.distance / _USUAL_GROWTH) for each in near)


def _rested(scene: Scene, hypothesis: Hypothesis, turns: Sequence[float] = (0.0,)) -> list[Hypothesis]:
    model = hypothesis.model
    if not (scene.table and model.known_all_round):
        return []
    return [at_pose(model, pose) for pose in scene.table.rested(model, hypothesis.estimate, turns)]


def _at_distance(hypothesis: Hypothesis, distance: float) -> Hypothesis:
    estimate = hypothesis.estimate
    return at_pose(
        hypothesis.model, rigid(np.eye(3), estimate.middle * (distance / estimate.distance - 1)) @ estimate.pose
    )
