from dataclasses import replace

import cv2
import numpy as np
import pytest
import studio
from studio import CAMERA, NARROW, OVERHEAD, assert_pose

from turnsight import Camera, Recognizer, Tracker
from turnsight.recognition.rivals import RIVAL_POSE
from turnsight.sim import objects, textures


def tracker_of(*models):
    return Tracker(Recognizer(models, **NARROW))


def film(cast, script):
    """A shot for each row of poses."""
    with studio.stage(*cast) as stage:
        return [stage.render(CAMERA, OVERHEAD, poses, noise=3, seed=seed) for seed, poses in enumerate(script)]


def test_a_moving_object_keeps_its_id_and_is_seldom_scanned_for(monkeypatch):
    shots = film(["duck"], ([studio.standing("duck", 0, 0.008 * at - 0.12, 5 * at)] for at in range(30)))
    tracker, scans = tracker_of(studio.model("duck")), []
    find = tracker.recognizer.find
    monkeypatch.setattr(tracker.recognizer, "find", lambda scene: scans.append(scene) or find(scene))
    for at, shot in enumerate(shots):
        (detection,) = tracker.update(shot.image, CAMERA, at / 30)
        assert detection.id == 0
        assert_pose(detection, shot.truths[0].pose, 2, 6)
    assert len(scans) == 1


def test_covered_taken_away_and_put_back():
    there, gone = film(["duck"], [[studio.standing("duck", turn_deg=40)], [None]])
    covered = there.image.copy()
    covered[60:260, 140:340] = (90, 120, 170)
    tracker = tracker_of(studio.model("duck"))
    frames = [there.image] * 2 + [covered] * 5 + [there.image] * 2 + [gone.image] * 8 + [there.image] * 4
    ids = [[each.id for each in tracker.update(frame, CAMERA, at / 30)] for at, frame in enumerate(frames)]
    assert ids[:2] == [[0]] * 2 and ids[2:7] == [[]] * 5 and ids[9:17] == [[]] * 8 and ids[-2:] == [[0]] * 2


def test_two_copies_keep_their_own_ids_as_they_pass():
    script = [
        [studio.standing("duck", 0.08 * side, side * (0.01 * at - 0.1), 90) for side in (1, -1)] for at in range(20)
    ]
    tracker, nearer = tracker_of(studio.model("duck")), set()
    for at, shot in enumerate(film(["duck"] * 2, script)):
        near, far = sorted(tracker.update(shot.image, CAMERA, at / 30), key=lambda each: each.pose[2, 3])
        nearer.add((near.id, far.id))
    assert len(nearer) == 1 and set(nearer.pop()) == {0, 1}


@pytest.mark.parametrize(("name", "discrete", "axes"), [("plain_can", 0, 1), ("plain_box", 1, 0)])
def test_a_symmetric_object_at_rest_neither_spins_nor_flips(name, discrete, axes):
    model, clean = studio.model(name), studio.shot(name).image
    assert (len(model.symmetries.discrete), len(model.symmetries.axes)) == (discrete, axes)
    tracker, rng, poses = tracker_of(model), np.random.default_rng(0), []
    for at in range(100):
        frame = np.clip(clean + 3 * rng.standard_normal(clean.shape, np.float32), 0, 255).astype(np.uint8)
        (detection,) = tracker.update(frame, CAMERA, at / 30)
        assert detection.id == 0 and detection.pose is not None, detection.no_pose_reason
        poses.append(detection.pose)
    assert max(studio.errors(pose, poses[0])[0] for pose in poses) < 3


@pytest.mark.parametrize("taught", [studio.model, studio.ring_model])
def test_seeds_from_elsewhere_start_tracks_with_or_without_a_pose(taught):
    shot, tracker = studio.shot("duck"), tracker_of(taught("duck"))
    (seed,) = tracker.recognizer.detect(shot.image, CAMERA)
    assert tracker.update(shot.image, CAMERA, 0, seeds=[]) == []
    (tracked,) = tracker.update(shot.image, CAMERA, 1, seeds=[replace(seed, pose=None), replace(seed, name="goose")])
    assert tracked.azimuth_deg == pytest.approx(seed.azimuth_deg, abs=1.5)
    assert [each.id for each in tracker.update(shot.image, CAMERA, 2, seeds=[seed])] == [tracked.id]


def test_doubt_about_a_pose_comes_and_goes_with_the_seeds():
    image, tracker = studio.shot("duck").image, tracker_of(studio.model("duck"))
    (sure,) = tracker.recognizer.detect(image, CAMERA)
    doubtful = replace(sure, pose=None, no_pose_reason=RIVAL_POSE)
    reasons = [tracker.update(image, CAMERA, 0, seeds)[0].no_pose_reason for seeds in ([sure], [doubtful], [], [sure])]
    assert reasons == [None, RIVAL_POSE, RIVAL_POSE, None]


def test_best_guesses_start_no_tracks():
    tracker = Tracker(Recognizer([studio.model("duck")], **NARROW, min_score=0))
    assert tracker.update(studio.shot("tin").image, CAMERA) == []


def test_time_going_back_or_a_model_leaving_ends_its_tracks():
    image, tracker = studio.shot("duck").image, tracker_of(studio.model("duck"))
    assert [tracker.update(image, CAMERA, stamp)[0].id for stamp in (5.0, 6.0, 1.0)] == [0, 0, 1]
    tracker.recognizer.remove("duck")
    assert tracker.update(image, CAMERA, 2.0) == []


@pytest.mark.parametrize("name", ["plain_box", "carton"])
def test_a_swapped_object_ends_its_track(name):
    green = replace(objects.generate(name), texture=textures.plain((90, 170, 90)))
    other = green if name == "plain_box" else studio.reprinted(name, 1)
    tracker, frames = tracker_of(studio.model(name)), [studio.shot(name).image] * 2 + [studio.shot(other).image] * 4
    assert [len(tracker.update(frame, CAMERA, at / 30)) for at, frame in enumerate(frames)] == [1, 1, 0, 0, 0, 0]


def followed(shots, camera=CAMERA, change=lambda at, image: image):
    """The errors in each frame, of a track that was started in the first and gets no later help from a search."""
    tracker, errors = tracker_of(studio.model("duck")), []
    for at, shot in enumerate(shots):
        (detection,) = tracker.update(change(at, shot.image), camera, at / 30, seeds=[] if at else None)
        assert detection.id == 0 and detection.pose is not None, (at, detection.no_pose_reason)
        errors.append(studio.errors(detection.pose, shot.truths[0].pose))
    return np.array(errors)


def test_fast_motion_with_blur_keeps_the_pose_and_the_id():
    shots = film(["duck"], ([studio.standing("duck", 0, 0.02 * at - 0.15, 40 + 3 * at)] for at in range(15)))
    assert (followed(shots, change=lambda at, image: cv2.blur(image, (11 if at else 1, 1))) < (6, 25)).all()


def test_an_object_that_goes_half_out_of_the_frame_keeps_the_pose_and_the_id():
    shots = film(["duck"], ([studio.standing("duck", 0, 0.12 + 0.008 * at, 40)] for at in range(14)))
    with studio.stage("duck") as stage:
        wide = stage.render(Camera(CAMERA.matrix, size=(640, 360)), OVERHEAD, [studio.standing("duck", 0, 0.224, 40)])
    x, _, width, _ = wide.truths[0].box
    assert (480 - x) / width == pytest.approx(0.5, abs=0.1)
    assert (followed(shots) < (5, 20)).all()


def test_a_portrait_video_keeps_the_pose_and_the_id():
    portrait = Camera.centred(560, 270, 480)
    with studio.stage("duck") as stage:
        poses = ([studio.standing("duck", 0.015 * at - 0.06, 0, 6 * at)] for at in range(10))
        shots = [stage.render(portrait, OVERHEAD, each, noise=3) for each in poses]
    assert (followed(shots, portrait) < (2, 6)).all()
