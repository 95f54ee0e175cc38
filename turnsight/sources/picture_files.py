"""Picture files, as cameras, phones and editors write them."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from turnsight.sources.files import listing, naming, write_atomically
from turnsight_imaging.arrays import Image, Mask
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import MAX_PIXELS, as_grey, as_picture, check_picture_size

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".bmp", ".webp", ".heic", ".heif")
_FORMATS: tuple[str, ...] = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")


def is_picture(path: Path) -> bool:
    """Whether the file's name ends as a picture's does."""
    return path.suffix.lower() in PICTURE_SUFFIXES


def pictures_in(folder: Path) -> list[Path]:
    """A folder's pictures, in the order of their names."""
    return [path for path in listing(folder) if is_picture(path)]


def read_picture(path: Path) -> Image:
    """The picture, upright, in 8 bits: BGR, or grey if it holds no colour."""
    return read_cut_out(path)[0]


def read_cut_out(path: Path) -> tuple[Image, Mask | None]:
    """The picture, and the object's mask if the backdrop is transparent. Such a backdrop becomes black."""
    with naming(path):
        pixels = _decode(path)
        if pixels.ndim == 2:
            return as_picture(pixels), None
        picture = as_picture(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    if pixels.shape[2] == 3 or np.median(np.r_[pixels[[0, -1], :, 3].ravel(), pixels[:, [0, -1], 3].ravel()]) > 127:
        return picture, None
    shown = cv2.multiply(np.atleast_3d(pixels[..., :3]), cv2.merge([pixels[..., 3]] * 3), scale=1 / 255)
    return as_picture(shown[..., ::-1]), pixels[..., 3] > 127


def read_mask(path: Path, picture: Image) -> Mask:
    """A picture's mask, from a file that is light on the object, or transparent off it."""
    values, opaque = read_cut_out(path)
    if values.shape[:2] != picture.shape[:2]:
        sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (values, picture)]
        raise Error(f"{path}: The mask is {sizes[0]}, but its picture is {sizes[1]}: save them at one size.")
    grey = as_grey(values)
    return np.asarray(grey > grey.max() // 2) if opaque is None else opaque


def write_picture(path: Path, picture: Image, overwrite: bool = True) -> None:
    """Save a picture atomically, in the format that its name ends with."""
    write_atomically(path, encoded(picture, path.suffix), overwrite)


def encoded(picture: Image, suffix: str) -> bytes:
    """The contents of a picture's file."""
    return bytes(cv2.imencode(suffix, picture)[1].tobytes())


def _decode(path: Path) -> Image:
    """Grey, RGB or RGBA. Unlike OpenCV, Pillow tells the size before it decodes, and notices a cut file."""
    formats = _FORMATS
    if path.suffix.lower() in (".heic", ".heif"):
        try:
            import pillow_heif
        except ImportError:  # rosdep has no rule for it.
            raise Error("HEIC pictures need one more package: run `pip install pillow-heif`.") from None
        pillow_heif.register_heif_opener()
        formats += ("HEIF",)
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of odd EXIF data, and of sizes within our limit.
        try:
            opened: PIL.Image.Image = PIL.Image.open(file, formats=formats)
            check_picture_size(*opened.size)
            PIL.ImageOps.exif_transpose(opened, in_place=True)
            if opened.mode.startswith("I"):
                return np.asarray(opened).astype(np.uint16)
            if opened.mode == "F":
                raise Error("The picture holds floating-point values: save it with 8 or 16 bits.")
            if opened.mode not in ("L", "RGB", "RGBA") or "transparency" in opened.info:
                opened = opened.convert("RGBA")
            return np.asarray(opened)
        except PIL.Image.DecompressionBombError:
            raise Error(f"The picture is past the limit of {MAX_PIXELS // 10**6} megapixels: scale it down.") from None
        except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError):
            raise Error(
                "The picture is empty, damaged or of an unknown format: "
                "save it again as PNG, JPEG, TIFF, PGM, BMP or WebP."
            ) from None
