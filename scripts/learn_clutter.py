"""Learn how generated clutter looks to the pretrained filter: python scripts/learn_clutter.py"""

import cv2
import numpy as np

from gbf_recognition.clutter import clutter_scenes
from gbf_recognition.isodata import cluster_means, k_means
from turnsight.model.features import CLUTTER_FILE, DEPTH, network
from turnsight.model.patterns import WINDOW_PX
from turnsight_imaging.rigid import unit

WINDOWS, TYPICAL_PATCHES = 400, 1024
# The network tells each patch where it lies in its window. Nearly all of that is along so many axes.
POSITION_AXES = 8
# Each axis is divided by this power of its variance. Full whitening, 0.5, would drown the patches in noise.
WHITENING = 0.25


def main() -> None:
    rng, scenes, windows = np.random.default_rng(0), clutter_scenes(), []
    for _ in range(WINDOWS):
        scene, side = scenes[rng.integers(len(scenes))], rng.integers(40, 160)
        y, x = rng.integers(len(scene) - side, size=2)
        vectors = network()(cv2.resize(scene[y : y + side, x : x + side], (WINDOW_PX, WINDOW_PX)))
        windows.append(vectors.reshape(-1, vectors.shape[-1]))
    mean = np.mean(windows, axis=(0, 1))
    position = np.linalg.svd(np.mean(windows, axis=0) - mean, full_matrices=False)[2][:POSITION_AXES]
    patches = np.concatenate(windows) - mean
    variances, axes = np.linalg.eigh(np.cov((patches - patches @ position.T @ position).T))
    axes = (axes[:, -DEPTH:] / variances[-DEPTH:] ** WHITENING).astype(np.float16)
    shortened = unit(patches @ axes)
    typical = unit(cluster_means(shortened, k_means(shortened, rng.choice(shortened, TYPICAL_PATCHES, replace=False))))
    np.savez_compressed(CLUTTER_FILE, mean=mean @ axes, axes=axes, patches=typical.astype(np.float16))


if __name__ == "__main__":
    main()
