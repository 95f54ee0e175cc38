"""Finding taught objects in single pictures."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.classifying import Classifier
from turnsight.recognition.detection import Detection
from turnsight.recognition.edge_scan import Candidate, Proposer, unexplained
from turnsight.recognition.hypothesis import Hypothesis, place
from turnsight.recognition.reporting import report
from turnsight.recognition.rivals import explain
from turnsight.recognition.scene import Scene
from turnsight.recognition.verifying import is_sure, polish, reported, verify
from turnsight.settings import Search
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

# When a best guess is asked for, each model gets this many peaks.
_PEAKS_FOR_A_GUESS = 14
# The margin and the number of a peak's poses that are tried, and how strictly they are thinned out.
_FIRST_TRY, _SECOND_TRY = (2.5, 6, 0.95), (4.5, 12, 0.85)
# A box may be outside the limits on size by this factor, since its exact size isn't known beforehand.
_SIZE_SLACK = 1.2


class Recognizer:
    """Finds the objects of some models. Use it from one thread at a time.

    Args:
        models: What to look for. Their names must differ.
        min_size_px: The smallest object sought, by the longer side of its box.
        max_size_px: The largest. None lets it fill the frame.
        max_roll_deg: The largest roll about the ray to the object, from the nearby taught views.
        min_score: The lowest score reported. None takes each model's own threshold, and withholds unsure
            poses. 0 gives at least the best guess for each model.
    """

    def __init__(
        self,
        models: Iterable[Model] = (),
        min_size_px: float = Search.min_size_px,
        max_size_px: float | None = Search.max_size_px,
        max_roll_deg: float = Search.max_roll_deg,
        min_score: float | None = Search.min_score,
    ) -> None:
        self.search = Search(min_size_px, max_size_px, max_roll_deg, min_score)
        self._models: dict[str, Model] = {}
        for model in [models] if isinstance(models, Model) else models:
            if isinstance(model, Model) and model.name in self._models:
                raise Error(f"Two models are named {model.name!r}: teach one of them under another name.")
            self.add(model)

    @property
    def models(self) -> Mapping[str, Model]:
        """The models, by name."""
        return MappingProxyType(self._models)

    def add(self, model: Model) -> None:
        """Look for one more object. It takes the place of a model of the same name."""
        if not isinstance(model, Model):
            raise Error(
                f"A model is needed, not a {type(model).__name__}: get one from turnsight.teach or turnsight.load."
            )
        self._models[model.name] = model
        self._forget_preparations()

    def remove(self, name: str) -> None:
        """Stop looking for an object."""
        if self._models.pop(name, None) is None:
            raise Error(f"No model is named {name!r}: choose one of {sorted(self._models)}.")
        self._forget_preparations()

    def detect(self, image: Image, camera: Camera | Array | None = None) -> list[Detection]:
        """The taught objects in a BGR or grey picture of a scene, the best first."""
        scene = Scene(image, camera)
        detections = [report(scene, each, withhold=self.search.min_score != 0) for each in self.find(scene)]
        return [each for each in detections if self.search.min_score == 0 or self._of_sought_size(each)]

    def classify(self, image: Image, camera: Camera | Array | None = None) -> Detection:
        """The best guess for a picture of one object, framed about as it was taught."""
        if not self._models:
            raise Error("The recogniser has no models: add one first.")
        scene = Scene(image, camera)
        return report(scene, self._classifier.classify(scene), withhold=False)

    def find(self, scene: Scene) -> list[Hypothesis]:
        """The hypotheses that `detect` reports."""
        min_score = self.search.min_score
        candidates = self._proposer.propose(scene, self.search, _PEAKS_FOR_A_GUESS * (min_score == 0))
        echoes = [each for each in candidates if min_score != 0 and each.is_outshone(candidates)]
        found = _try(scene, [each for each in candidates if each not in echoes], min_score, *_FIRST_TRY)
        sure = [each for each in found if is_sure(each)]
        found += _try(scene, unexplained(scene, candidates, echoes, sure), min_score, *_SECOND_TRY)
        return polish(scene, reported(explain(scene, found), min_score))

    def _of_sought_size(self, detection: Detection) -> bool:
        size_px = max(detection.box[2:])
        return self.search.min_size_px / _SIZE_SLACK <= size_px <= (self.search.max_size_px or np.inf) * _SIZE_SLACK

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self._sorted_models(), self.search.max_roll_deg)

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self._sorted_models(), self.search.max_roll_deg)

    def _sorted_models(self) -> list[Model]:
        """So that answers don't depend on the order in which models were added."""
        return [self._models[name] for name in sorted(self._models)]

    def _forget_preparations(self) -> None:
        for name in "_proposer", "_classifier":
            vars(self).pop(name, None)


def _try(
    scene: Scene, candidates: Sequence[Candidate], min_score: float | None, margin: float, most: int, strictness: float
) -> list[Hypothesis]:
    guesses = place(scene, [placing for each in candidates for placing in each.placings(margin, most, min_score == 0)])
    return verify(scene, guesses, min_score, strictness)
