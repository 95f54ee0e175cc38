"""Finding taught objects in single pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

import numpy as np

from turnsight.model.features import network
from turnsight.model.model import Model
from turnsight.recognition.classifying import Classifier
from turnsight.recognition.detection import Detection
from turnsight.recognition.hypothesis import Hypothesis, at_pose
from turnsight.recognition.proposing import Proposer
from turnsight.recognition.refining import EXACT_ROUND, MEDIUM_ROUND, finish, improve, refine
from turnsight.recognition.reporting import report
from turnsight.recognition.rivals import settle
from turnsight.recognition.scene import Scene
from turnsight.recognition.table_finding import find_table
from turnsight.recognition.verifying import accepted, verify, weighed
from turnsight.settings import Search
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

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
        quick: Leave out the dense search. It suits textured objects at high rates, and verifies as strictly.
    """

    def __init__(
        self,
        models: Iterable[Model] = (),
        min_size_px: float = Search.min_size_px,
        max_size_px: float | None = Search.max_size_px,
        max_roll_deg: float = Search.max_roll_deg,
        min_score: float | None = Search.min_score,
        quick: bool = Search.quick,
    ) -> None:
        self.search = Search(min_size_px, max_size_px, max_roll_deg, min_score, quick)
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
        # Missing weights are reported now, and not at the first frame.
        network()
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
        best = self._classifier.classify(scene)
        return replace(report(scene, best, withhold=False), score=best.jets)

    def find(self, scene: Scene) -> list[Hypothesis]:
        """The hypotheses that `detect` reports."""
        verified: list[Hypothesis] = []
        guessing = self.search.min_score == 0
        for starts in self._proposer.propose(scene, self.search, verified):
            verified += verify(scene, refine(scene, starts, verified, guessing), verified, guessing)
            if table := find_table(settle(scene, verified)):
                scene.table = table
                verified[:] = [weighed(scene, each) for each in verified]
        return finish(scene, accepted(settle(scene, verified), self.search.min_score))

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


def warm_up(model: Model) -> None:
    """Verify one of the model's own views. The first object to appear then waits for no patterns or compiler."""
    view = model.bubbles.views[0]
    scene = Scene(view.image[..., :-1], Camera.centred(view.radius_px / view.radius, *view.image.shape[:2]))
    verify(scene, improve(scene, [at_pose(model, view.pose)], MEDIUM_ROUND, EXACT_ROUND), guessing=True)
