"""What each process does with its share of the frames."""

import threading
import time
from dataclasses import asdict, replace

import cv2
from threadpoolctl import threadpool_limits

from turnsight import Detection, Error, Recognizer
from turnsight.drawing import annotate, draw_box
from turnsight.evaluation.cases import Case
from turnsight.evaluation.matching import Record, completed, judge
from turnsight.evaluation.plan import Plan
from turnsight.evaluation.shapes import Shape
from turnsight.finding import as_json, load_models
from turnsight.sources.files import naming
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera

_PICTURE_WIDTH_PX = 640
_kept = threading.local()


def process(plan: Plan, run_id: str, batch: list[Case | Record]) -> list[tuple[Record, bytes]]:
    """Each case's record, with an annotated JPEG if it went wrong. A process loads the models once for a run."""
    if getattr(_kept, "run_id", None) != run_id:
        _kept.examiner, _kept.run_id = _Examiner(plan), run_id
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # One thread gives the same sums on any machine, and the other cores have their own frames.
    try:
        with threadpool_limits(1):
            return [_kept.examiner.examine(each) if isinstance(each, Case) else (each, b"") for each in batch]
    finally:
        cv2.setNumThreads(threads)


def badness(record: Record) -> float:
    """One for each miss and false detection, and up to one for each poor pose."""
    truths = record.get("truths", ())
    errors_deg = (truth.get("rotation_deg", truth.get("viewpoint_deg", 0)) for truth in truths)
    false = sum(found.get("outcome") == "false" for found in record.get("detections", ()))
    return float(false + sum(not truth["found"] for truth in truths) + sum(min(error / 45, 1) for error in errors_deg))


class _Examiner:
    def __init__(self, plan: Plan) -> None:
        models, self._plan = load_models(plan.models), plan
        search = replace(plan.search, min_score=0.0) if plan.scoring.task == "localise" else plan.search
        self._recognizer = Recognizer(models, **asdict(search))
        self._shapes = {each.name: Shape.of(each.mesh.vertices, each.symmetries) for each in models if each.mesh}

    def examine(self, case: Case) -> tuple[Record, bytes]:
        frame, scoring = case.frame, self._plan.scoring
        record: Record = {"source": str(case.source), "frame": frame.name, "stamp": frame.stamp}
        try:
            with naming(frame.place(case.source)):
                image, camera = frame.image, frame.calibration(self._plan.camera)
                started = time.perf_counter()
                found = self._answer(image, camera)
        except Error as error:
            return record | {"error": str(error)}, b""
        record |= {"ms": 1000 * (time.perf_counter() - started), "in_sequence": case.in_sequence}
        if frame.stamp_ns:
            record |= {"stamp_ns": frame.stamp_ns, "frame_id": frame.frame_id}
        if case.truths is None:
            return record | {"detections": [as_json(each) for each in found]}, b""
        height, width = image.shape[:2]
        truths = [completed(truth, self._shapes, camera, (width, height)) for truth in case.truths]
        record |= judge(found, truths, camera, width, scoring)
        return record, _picture(image, found, camera, record) if badness(record) else b""

    def _answer(self, image: Image, camera: Camera | None) -> list[Detection]:
        if self._plan.scoring.task == "classify":
            return [self._recognizer.classify(image, camera)]
        return self._recognizer.detect(image, camera)


def _picture(image: Image, found: list[Detection], camera: Camera | None, record: Record) -> bytes:
    judged = {each["score"] for each in record["detections"]}
    canvas = annotate(image, [each for each in found if each.score in judged], camera)
    for truth in record["truths"]:
        if truth["box"] and not truth["found"]:
            draw_box(canvas, truth["box"], f"missed {truth['name']}", (255, 255, 255))
    scale = _PICTURE_WIDTH_PX / max(*canvas.shape[:2], _PICTURE_WIDTH_PX)
    canvas = cv2.resize(canvas, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bytes(cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())
