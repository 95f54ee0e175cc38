"""Following objects through video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from turnsight.model.shape import nearest_equivalent
from turnsight.recognition.detection import Detection
from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.recognizer import Recognizer
from turnsight.recognition.refining import (
    EXACT_ROUND,
    MEDIUM_ROUND,
    Starts,
    best_fitting,
    finish,
    improve,
    polish,
    refine,
)
from turnsight.recognition.reporting import report
from turnsight.recognition.rivals import merit, same_object, settle
from turnsight.recognition.scene import Scene
from turnsight.recognition.seeds import as_hypothesis
from turnsight.recognition.table_finding import find_table
from turnsight.recognition.verifying import needed_score, verify, weighed
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_angle_deg, unit
from view_bubbles.estimate import Estimate

# Frames between full scans: while every object is in hand, and while one is missing or none is known.
_SCAN_EVERY, _SEEK_EVERY = 30, 3
# A lost object is sought that often for so many frames, and keeps its id for so many.
_SEEK_FRAMES, _MEMORY_FRAMES = 30, 300
# A lost object that turns up within this many radii of where it was is the same one. One just lost may have jumped.
_SAME_RADII, _JUMP_RADII = 1.5, 4.5
# A track goes on with this share of the score that starts one, so that it doesn't flicker.
_KEEP_SHARE = 0.4
# A track whose jets keep less than this share of their agreement has slipped, or something has changed.
_SLIP_SHARE = 0.88
# It is then sought at these offsets, in radii.
_JERKS = 0.4 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
# A track is verified again when that happens, and after so many frames in any case.
_VERIFY_EVERY = 15
# This share of a turn is expected to go on, if it was larger than noise.
_TURN_SHARE, _STILL_DEG = 0.8, 1.0
# A new find that disagrees with a track replaces it only if its merit is this much higher.
_OVERRULE, _DISAGREE_DEG = 1.0, 15.0


@dataclass(frozen=True, eq=False)
class _Track:
    """An object's last hypothesis, where it was the frame before, and the pose last reported.

    `checked` is the one that was last verified. `unchecked` counts the frames since, and `missed` those without it.
    """

    hypothesis: Hypothesis
    before: Estimate | None
    shown: Pose
    checked: Hypothesis
    unchecked: int
    missed: int = 0


class Tracker:
    """Follows a recogniser's objects from frame to frame, and scans the whole frame only now and then."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer = recognizer
        self._ids = count()
        self.reset()

    def reset(self) -> None:
        """Forget every object. Ids are not used again."""
        self._tracks: dict[int, _Track] = {}
        self._stamp, self._since_scan = -np.inf, _SCAN_EVERY
        self._last_scene: Scene | None = None

    def update(
        self,
        image: Image,
        camera: Camera | Array | None = None,
        stamp: float = 0.0,
        seeds: Sequence[Detection] | None = None,
    ) -> list[Detection]:
        """The objects in the next frame, the best first, each with its `id`.

        Args:
            image: The frame.
            camera: Its calibration.
            stamp: Its time in seconds. If that goes back, as in a looped recording, tracking starts afresh.
            seeds: Recent detections from a recogniser that runs elsewhere. Given these, it never scans itself.
        """
        scene, models = Scene(image, camera), self.recognizer.models
        if stamp < self._stamp or (self._last_scene and not scene.sees_like(self._last_scene)):
            self.reset()
        self._stamp, self._last_scene = stamp, scene
        self._tracks = {
            id_: track
            for id_, track in self._tracks.items()
            if track.missed < _MEMORY_FRAMES and models.get(track.hypothesis.model.name) is track.hypothesis.model
        }
        followed = self._follow(scene)
        found = self._scan(scene, followed) if seeds is None else self._sow(scene, seeds, followed)
        return self._record(scene, self._merge(scene, followed, found))

    def _follow(self, scene: Scene) -> dict[int, Hypothesis]:
        live = {id_: track for id_, track in self._tracks.items() if track.missed < _SEEK_EVERY}
        guesses = [_predicted(track) for track in live.values()]
        scene.table = find_table(guesses)
        refined = _looked_at(scene, guesses)
        # Most frames need no coarse look, which reaches farther but costs time and exactness.
        for at, guess in enumerate(guesses):
            if refined[at].jets < _SLIP_SHARE * guess.jets:
                again = refine(scene, Starts(_around(guess), [guess]))
                refined[at] = best_fitting([refined[at], *again], 1)[0]
        kept: dict[int, Hypothesis] = {}
        for (id_, track), seen in zip(live.items(), refined, strict=True):
            due = track.unchecked >= _VERIFY_EVERY or seen.jets < _SLIP_SHARE * track.checked.jets
            for hypothesis in verify(scene, [seen]) if due else [weighed(scene, seen)]:
                good = hypothesis.score >= _KEEP_SHARE * self._needed(hypothesis)
                if good and not any(same_object(hypothesis, other) for other in kept.values()):
                    kept[id_] = hypothesis
        return dict(zip(kept, polish(scene, list(kept.values())), strict=True))

    def _scan(self, scene: Scene, followed: dict[int, Hypothesis]) -> list[Hypothesis]:
        missing = [track.missed for id_, track in self._tracks.items() if id_ not in followed]
        seeking = not followed or any(missed < _SEEK_FRAMES for missed in missing)
        self._since_scan += 1
        if 0 not in missing and self._since_scan < (_SEEK_EVERY if seeking else _SCAN_EVERY):
            return []
        self._since_scan = 0
        return self.recognizer.find(scene)

    def _sow(self, scene: Scene, seeds: Sequence[Detection], followed: dict[int, Hypothesis]) -> list[Hypothesis]:
        models = self.recognizer.models
        new = []
        for guess in (as_hypothesis(scene, models[seed.name], seed) for seed in seeds if seed.name in models):
            known = next((id_ for id_, other in followed.items() if _confirms(guess, other)), None)
            if known is None:
                new.append(guess)
            else:
                # Only a scan compares rival poses, so the track takes over its verdict.
                followed[known] = replace(followed[known], doubt=guess.doubt)
        scene.table = scene.table or find_table([*followed.values(), *new])
        starts = Starts([start for each in new for start in _around(each)], new)
        return finish(scene, settle(scene, verify(scene, refine(scene, starts))))

    def _merge(
        self, scene: Scene, followed: dict[int, Hypothesis], found: Sequence[Hypothesis]
    ) -> dict[int, Hypothesis]:
        merged = dict(followed)
        for hypothesis in (each for each in found if each.score >= self._needed(each)):
            twin = next((id_ for id_, other in merged.items() if same_object(hypothesis, other)), None)
            if twin is None:
                merged[self._id_for(hypothesis, merged)] = hypothesis
            elif merit(hypothesis) > merit(merged[twin]) + _OVERRULE or _confirms(hypothesis, merged[twin]):
                merged[twin] = hypothesis
        if len(merged) < 2:
            return merged
        # One object may have slid onto another's pixels, or two models may have been found on the same ones.
        settled = {each.estimate: each for each in settle(scene, list(merged.values()))}
        return {id_: settled[each.estimate] for id_, each in merged.items() if each.estimate in settled}

    def _id_for(self, hypothesis: Hypothesis, taken: dict[int, Hypothesis]) -> int:
        """The id of the lost object that this is likely to be, or a new one."""
        apart = {}
        for id_, track in self._tracks.items():
            if id_ not in taken and track.hypothesis.model is hypothesis.model:
                angle = np.linalg.norm(unit(track.hypothesis.estimate.middle) - unit(hypothesis.estimate.middle))
                reach = _JUMP_RADII if track.missed < _SEEK_EVERY else _SAME_RADII
                apart[id_] = angle / (reach * hypothesis.estimate.radius)
        nearest = min(apart, key=apart.__getitem__, default=None)
        return nearest if nearest is not None and apart[nearest] < 1 else next(self._ids)

    def _record(self, scene: Scene, hypotheses: dict[int, Hypothesis]) -> list[Detection]:
        tracks = {id_: replace(track, missed=track.missed + 1) for id_, track in self._tracks.items()}
        detections = []
        for id_, hypothesis in hypotheses.items():
            track, shown, before = self._tracks.get(id_), hypothesis.estimate.pose, None
            if track is not None:
                shown = nearest_equivalent(shown, track.shown, hypothesis.model.symmetries)
                before = None if track.missed else track.hypothesis.estimate
            if track is not None and hypothesis.patterns is track.checked.patterns:
                tracks[id_] = _Track(hypothesis, before, shown, track.checked, track.unchecked + 1)
            else:
                tracks[id_] = _Track(hypothesis, before, shown, hypothesis, 0)
            detections.append(replace(report(scene, hypothesis, self.recognizer.search.min_score != 0, shown), id=id_))
        self._tracks = tracks
        return sorted(detections, key=lambda each: -each.score)

    def _needed(self, hypothesis: Hypothesis) -> float:
        return needed_score(hypothesis, self.recognizer.search.min_score)


def _looked_at(scene: Scene, guesses: Sequence[Hypothesis]) -> list[Hypothesis]:
    return improve(scene, guesses, MEDIUM_ROUND, EXACT_ROUND)


def _around(guess: Hypothesis) -> list[Hypothesis]:
    """The guess, and the same where a jerk may have taken it."""
    estimate = guess.estimate
    shifts = _JERKS * (estimate.radius * estimate.distance) @ ray_rotation(unit(estimate.middle)).T
    poses = rigid(np.broadcast_to(np.eye(3), (len(shifts), 3, 3)), shifts) @ estimate.pose
    return [replace(guess, estimate=Estimate(estimate.representation, pose)) for pose in poses]


def _predicted(track: _Track) -> Hypothesis:
    """Where the object is if it goes on as it did. Its distance is too noisy to extrapolate."""
    now = track.hypothesis.estimate
    before = track.before or now
    middle = unit(2 * now.middle / now.distance - before.middle / before.distance) * now.distance
    rotation = now.pose[:3, :3]
    if (
        _STILL_DEG < rotation_angle_deg(now.pose, before.pose) < _DISAGREE_DEG
        and not track.hypothesis.model.symmetries.axes.size
    ):
        left, _, right = np.linalg.svd(rotation + _TURN_SHARE * (rotation - before.pose[:3, :3]))
        rotation = left @ right
    pose = rigid(rotation, middle - rotation @ now.representation.centre)
    return replace(track.hypothesis, estimate=Estimate(now.representation, pose))


def _confirms(new: Hypothesis, old: Hypothesis) -> bool:
    if not same_object(new, old):
        return False
    pose = nearest_equivalent(new.estimate.pose, old.estimate.pose, old.model.symmetries)
    return bool(rotation_angle_deg(pose, old.estimate.pose) < _DISAGREE_DEG)
