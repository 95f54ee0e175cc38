import cv2
import numpy as np

from turnsight_imaging.gabor import GaborFamily
from view_bubbles.reconstruction import jets_at, reconstruct, reconstruct_view

PICTURE = cv2.GaussianBlur(cv2.putText(np.full((64, 80), 60, np.uint8), "Ab", (15, 45), 0, 1.2, 200, 3), (0, 0), 1)


def test_the_reconstruction_has_the_jets_that_it_was_made_from():
    family, vertices = (
        GaborFamily(levels=3, orientations=4, sigma=3.0, side_px=21),
        np.array([(25, 30), (34, 33), (52, 36)]),
    )
    jets = jets_at(PICTURE, vertices, family)
    again = jets_at(reconstruct(jets, vertices, PICTURE.shape, family), vertices, family)
    assert np.abs(again - jets).max() < 0.01 * np.abs(jets).max()


def test_a_grid_graph_holds_the_picture():
    assert np.corrcoef(reconstruct_view(PICTURE).ravel(), PICTURE.ravel())[0, 1] > 0.95
