"""A peer that matches local features."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from peers.common import all_views, as_view, suppress
from turnsight import Camera, Detection, View
from turnsight_imaging.rigid import direction, rigid, transform


class Sift:
    """SIFT and RANSAC: a similarity for each view, as find_object does, then PnP on points
    triangulated between neighbouring views."""

    def __init__(self, views: dict[str, list[View]], **_: Any) -> None:
        self.sift, self.views = cv2.SIFT_create(contrastThreshold=0.02), all_views(views)
        features = [self._features(view.image, view.mask.astype(np.uint8)) for _, view in self.views]
        self.pixels, descriptors = (np.concatenate(part) for part in zip(*features, strict=True))
        self.owner = np.repeat(np.arange(len(features)), [len(pixels) for pixels, _ in features])
        self.points = np.concatenate([self._triangulate(i, features) for i in range(len(features))])
        self.index = cv2.flann_Index(descriptors, {"algorithm": 1, "trees": 4})

    def _features(self, image: np.ndarray, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        keypoints, descriptors = self.sift.detectAndCompute(image, mask)
        pixels = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        return pixels, descriptors if keypoints else np.zeros((0, 128), np.float32)

    def _triangulate(self, index: int, features: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        (name, view), (pixels, descriptors) = self.views[index], features[index]
        points = np.full((len(pixels), 3), np.nan)
        if not len(pixels):
            return points
        here = direction(view.azimuth_deg, view.elevation_deg)
        cosines = {
            i: here @ direction(other.azimuth_deg, other.elevation_deg)
            for i, (other_name, other) in enumerate(self.views)
            if other_name == name and len(features[i][0])
        }
        apart = sorted((i for i in cosines if cosines[i] < np.cos(np.radians(6))), key=cosines.__getitem__)
        for neighbour in apart[:-5:-1]:
            other, (other_pixels, other_descriptors) = self.views[neighbour][1], features[neighbour]
            pairs = cv2.BFMatcher(crossCheck=True).match(descriptors, other_descriptors)
            mine, theirs = np.array([(pair.queryIdx, pair.trainIdx) for pair in pairs]).T
            matrices = view.camera.matrix @ view.pose[:3], other.camera.matrix @ other.pose[:3]
            found = cv2.triangulatePoints(*matrices, pixels[mine].T, other_pixels[theirs].T)
            found = (found[:3] / found[3]).T
            good = np.linalg.norm(view.camera.project(transform(found, view.pose)) - pixels[mine], axis=1) < 0.7
            good &= np.linalg.norm(found, axis=1) < 0.25 * np.linalg.norm(view.pose[:3, 3])
            points[mine[good]] = found[good]
        return points

    def detect(self, image: np.ndarray, camera: Camera) -> list[Detection]:
        pixels, descriptors = self._features(image, None)
        if not len(pixels):
            return []
        nearest, squared = self.index.knnSearch(descriptors, 8, params={"checks": 64})
        query, rank = np.nonzero(squared < 0.7 * squared[:, -1:] + 1)
        query, rank = np.append(query, np.arange(len(pixels))), np.append(rank, np.zeros(len(pixels), int))
        query, rank = np.unique([query, rank], axis=1)
        taught, answers = nearest[query, rank], []
        weights = 1.05 - squared[query, rank] / (squared[query, -1] + 1)
        for index in np.argsort(-np.bincount(self.owner[taught], weights))[:30]:
            mine = self.owner[taught] == index
            if mine.sum() < 3:
                continue
            warp, inliers = cv2.estimateAffinePartial2D(
                self.pixels[taught[mine]], pixels[query[mine]], ransacReprojThreshold=5, maxIters=500
            )
            if warp is None or np.hypot(*warp[0, :2]) < 0.15 or inliers.sum() < 3:
                continue
            name, view = self.views[index]
            outline = cv2.findNonZero(view.mask.astype(np.uint8)).reshape(-1, 1, 2)[::7].astype(np.float32)
            score = float(inliers.sum() / (inliers.sum() + 10))
            answers.append(as_view(name, score, view, cv2.boundingRect(cv2.transform(outline, warp))))
        posed = []
        for found in suppress(answers):
            x, y, width, height = found.box
            inside = (np.abs(pixels[query] - (x + width / 2, y + height / 2)) < (width * 0.6, height * 0.6)).all(1)
            mine = inside & np.array([self.views[o][0] == found.name for o in self.owner[taught]])
            posed.append(
                replace(found, pose=self._solve(self.points[taught[mine]], pixels[query[mine]], camera.matrix))
            )
        return posed

    @staticmethod
    def _solve(points: np.ndarray, pixels: np.ndarray, camera: np.ndarray) -> np.ndarray | None:
        known = ~np.isnan(points[:, 0])
        if known.sum() < 6:
            return None
        points, pixels = points[known], pixels[known].astype(float)
        solved, turn, shift, inliers = cv2.solvePnPRansac(
            points, pixels, camera, None, iterationsCount=300, reprojectionError=3, flags=cv2.SOLVEPNP_EPNP
        )
        if not solved or len(inliers) < 5:
            return None
        inliers = inliers.ravel()
        turn, shift = cv2.solvePnPRefineLM(points[inliers], pixels[inliers], camera, None, turn, shift)
        return rigid(cv2.Rodrigues(turn)[0], shift.ravel())
