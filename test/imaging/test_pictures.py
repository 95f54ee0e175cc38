import numpy as np
import pytest

from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_picture
from turnsight_imaging.pyramid import Pyramid

COLOUR = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)


def test_other_forms_give_the_same_picture():
    for form in COLOUR * np.uint16(257), np.dstack([COLOUR, COLOUR[..., :1]]), np.asfortranarray(COLOUR):
        np.testing.assert_array_equal(as_picture(form), COLOUR)
    for form in COLOUR[..., :1], COLOUR[..., [0, 0, 0]]:
        np.testing.assert_array_equal(as_picture(form), COLOUR[..., 0])


@pytest.mark.parametrize(
    ("image", "cause"),
    [(None, "missing"), (COLOUR / 255, "float64"), (COLOUR.T, "shape"), (np.zeros((1, 20_000), np.uint8), "limit")],
)
def test_a_bad_picture_is_named(image, cause):
    with pytest.raises(Error, match=cause):
        as_picture(image)


def test_coarse_samples_keep_their_place_and_do_not_alias():
    x = np.arange(200)
    picture = np.tile(x + 40 * (x % 2), (64, 1)).astype(np.uint8)
    pixels = np.array([[[40.0, 80, 120]], [[30.0, 30, 30]]])
    np.testing.assert_allclose(Pyramid(picture).sample(pixels, step_px=8), [[60, 100, 140]], atol=1)
