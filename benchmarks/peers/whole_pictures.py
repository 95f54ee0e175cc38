"""Peers that compare whole pictures."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from sklearn.decomposition import PCA

from peers.common import all_views, as_view
from turnsight import Camera, Detection, View
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.rigid import direction
from turnsight_imaging.segmentation import segment


def unit_vector(image: np.ndarray, side: int) -> np.ndarray:
    vector = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    vector -= vector.mean()
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))


class Eigenspace:
    """Murase and Nayar: principal components, with a spline through a turntable's views."""

    def __init__(self, views: dict[str, list[View]], **_: Any) -> None:
        self.views = all_views(views)
        vectors = np.array([unit_vector(view.image, 32) for _, view in self.views])
        self.pca = PCA(min(64, len(vectors) - 1), random_state=0).fit(vectors)
        self.points = self.pca.transform(vectors)
        name, first = self.views[0]
        if len(views) == 1 and first.pose is None:
            angles = [view.azimuth_deg for _, view in self.views]
            spline = CubicSpline([*angles, 360], [*self.points, self.points[0]], bc_type="periodic")
            turns = np.arange(0, 360, 0.25)
            self.points = spline(turns).astype(np.float32)
            self.views = [(name, View(first.image, first.mask, turn)) for turn in turns]

    def classify(self, image: np.ndarray, camera: Camera | None) -> Detection:
        point = self.pca.components_ @ (unit_vector(as_bgr(image), 32) - self.pca.mean_)
        name, view = self.views[np.square(self.points - point).sum(1).argmin()]
        return as_view(name, 1.0, view)


class Exhaustive:
    """Correlation with every taught view at 225 shifts, scales and rolls; near ties are averaged."""

    def __init__(self, views: dict[str, list[View]], **_: Any) -> None:
        self.views = all_views(views)
        self.vectors = np.array([unit_vector(self._small(view.image), 32) for _, view in self.views])
        self.directions = np.array([direction(v.azimuth_deg, v.elevation_deg) for _, v in self.views])
        self.warps = [
            cv2.getRotationMatrix2D((31.5, 31.5), roll, scale) + np.array([[0, 0, x], [0, 0, y]])
            for roll in (-5, 0, 5)
            for scale in (0.95, 1, 1.05)
            for x in (-2.5, -1.25, 0, 1.25, 2.5)
            for y in (-2.5, -1.25, 0, 1.25, 2.5)
        ]

    @staticmethod
    def _small(image: np.ndarray) -> np.ndarray:
        return cv2.resize(as_grey(image), (64, 64), interpolation=cv2.INTER_AREA)

    def classify(self, image: np.ndarray, camera: Camera | None) -> Detection:
        small = self._small(image)
        shifted = [cv2.warpAffine(small, w, (64, 64), borderMode=cv2.BORDER_REPLICATE) for w in self.warps]
        scores = (self.vectors @ np.array([unit_vector(s, 32) for s in shifted]).T).max(1)
        best = scores.argmax()
        found = as_view(self.views[best][0], float(scores[best]), self.views[best][1])
        near = self.directions @ self.directions[best] > np.cos(np.radians(21))
        x, y, z = (near * np.exp((scores - scores[best]) / 0.01)) @ self.directions
        azimuth, elevation = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        return replace(found, azimuth_deg=azimuth, elevation_deg=elevation)


class Histogram:
    """Nearest taught view by the Lab histogram of what stands out from the backdrop."""

    def __init__(self, views: dict[str, list[View]], **_: Any) -> None:
        self.views = all_views(views)
        self.vectors = np.array([self._embed(view.image) for _, view in self.views])

    def _embed(self, image: np.ndarray) -> np.ndarray:
        lab, mask = cv2.cvtColor(image, cv2.COLOR_BGR2Lab), segment(image).view(np.uint8)
        vector = cv2.calcHist([lab], [0, 1, 2], mask, [8, 32, 32], [0, 256, 60, 220, 60, 220]).ravel() ** 0.35
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))

    def classify(self, image: np.ndarray, camera: Camera | None) -> Detection:
        name, view = self.views[(self.vectors @ self._embed(image)).argmax()]
        return as_view(name, 1.0, view)
