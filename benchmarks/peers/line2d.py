"""A peer that matches templates of gradients. It needs the `linemod` module of OpenCV 4's contrib build."""

from collections import Counter
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from peers.common import all_views, as_view, suppress
from turnsight import Camera, Detection, View
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about


class Line2d:
    """OpenCV's LINE-2D with a template for each view, size and roll, and the colour check that
    its authors put after it. The pose is the template's."""

    def __init__(
        self,
        views: dict[str, list[View]],
        min_size_px: int,
        max_size_px: int,
        max_roll_deg: float,
        threshold: float = 80.0,
    ) -> None:
        self.threshold, self.templates = threshold, {}
        self.detector = cv2.linemod.Detector([cv2.linemod.ColorGradient_create(10, 63, 30)], [4, 8])
        sizes = np.geomspace(min_size_px, max_size_px, round(np.log(max_size_px / min_size_px) / 0.12))
        rolls = np.linspace(-1, 1, 2 * round(max_roll_deg / 15) + 1) * max_roll_deg * 0.8
        for name, view in all_views(views):
            if round(view.azimuth_deg) % (15 if view.elevation_deg < 60 else 30):
                continue
            for size in sizes:
                for roll in rolls:
                    self._add(name, view, size, roll)

    def _add(self, name: str, view: View, size: float, roll: float) -> None:
        mask = view.mask.astype(np.uint8)
        scale, centre = size / max(cv2.boundingRect(mask)[2:]), (np.array(mask.shape[::-1]) - 1) / 2
        side = int(size * 1.6) + 24
        warp = cv2.getRotationMatrix2D(tuple(centre), -roll, scale)
        warp[:, 2] += side / 2 - centre
        smooth = cv2.GaussianBlur(view.image * mask[..., None], (0, 0), 0.3 / scale)
        image, mask = (cv2.warpAffine(picture, warp, (side, side)) for picture in (smooth, mask))
        # Given a mask, OpenCV keeps features on the outline only, which scores far lower.
        number, corner = self.detector.addTemplate([image], name, np.zeros((0, 0), np.uint8))
        if number >= 0:
            x, y, width, height = cv2.boundingRect(mask)
            box, origin = (x - corner[0], y - corner[1], width, height), side / 2 - np.array(corner[:2])
            inside = np.argwhere(mask)
            inside = inside[np.linspace(0, len(inside) - 1, 60).astype(int)]
            colours = image[tuple(inside.T)].astype(np.float32), inside - corner[1::-1]
            self.templates[name, number] = view, box, origin, scale, roll, colours

    @staticmethod
    def _colour_agreement(image: np.ndarray, match: Any, taught: np.ndarray, offsets: np.ndarray) -> float:
        rows, columns = np.clip(offsets + np.array([match.y, match.x]), 0, np.array(image.shape[:2]) - 1).T
        seen = image[rows, columns].astype(np.float32)
        seen *= np.clip(taught.sum() / (seen.sum() + 1), 0.6, 1.6)
        return float(np.exp(-np.square(seen - taught).sum(1) / (2 * 40**2)).mean())

    def detect(self, image: np.ndarray, camera: Camera) -> list[Detection]:
        checked = []
        for match in self.detector.match([image], self.threshold)[0][:3000]:
            colours = self.templates[match.class_id, match.template_id][-1]
            checked.append((match.similarity / 100 + 0.4 * self._colour_agreement(image, match, *colours), match))
        answers, counts = [], Counter[str]()
        for score, match in sorted(checked, key=lambda pair: -pair[0]):
            counts[match.class_id] += 1
            if counts[match.class_id] > 20:
                continue
            view, box, origin, scale, roll, _ = self.templates[match.class_id, match.template_id]
            found = as_view(match.class_id, score / 1.4, view, (box[0] + match.x, box[1] + match.y, box[2], box[3]))
            pose = view.pose.copy()
            pose[2, 3] *= camera.focal_px / view.camera.focal_px / scale
            swing = ray_rotation(camera.rays(origin + np.array([match.x, match.y]))) @ rotation_about(
                (0, 0, np.radians(roll))
            )
            answers.append(replace(found, pose=rigid(swing, 0) @ pose))
        return suppress(answers)
