"""The model file: a ZIP archive of one JSON manifest and NumPy arrays. docs/model-file.md describes it."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from gbf_recognition.background import Background
from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES, Filter
from gbf_recognition.operator import Operator
from gbf_recognition.patch_operator import CELLS, PatchOperator
from turnsight.model.features import DEPTH, FILTER
from turnsight.model.model import USUAL_THRESHOLD, Finder, Model
from turnsight.model.palette import BINS
from turnsight.model.patterns import Patterns
from turnsight.model.shape import Mesh, Symmetries
from turnsight.settings import MOST_VIEWS
from turnsight.sources.files import naming, write_atomically
from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error
from view_bubbles.centring import CentredView
from view_bubbles.cover import Cover
from view_bubbles.graphs import FIELD_CELLS
from view_bubbles.representation import Representation

FORMAT, VERSION = "turnsight-model", 2
MAX_UNPACKED_BYTES = 2 * 10**9

_MANIFEST, _MAX_MANIFEST_BYTES = "model.json", 10**6
# What a damaged archive, array or manifest raises on the way.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    TokenError,
    SyntaxError,
    KeyError,
    ValueError,
    TypeError,
    RuntimeError,
    OverflowError,
)


def save(model: Model, path: Path, overwrite: bool) -> None:
    """Write a model, all at once or not at all."""
    manifest = {"format": FORMAT, "version": VERSION, "name": model.name, "metric": model.metric}
    manifest |= {"threshold": model.threshold, "tau": model.cover.tau, "least_jets": model.least_jets, "filter": FILTER}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_MANIFEST, "w") as member:
            member.write(json.dumps(manifest).encode())
        for key, array in _arrays(model).items():
            with archive.open(f"{key}.npy", "w") as member:
                np.lib.format.write_array(member, np.ascontiguousarray(_row_differences(array)), (1, 0), False)
    write_atomically(path, buffer.getvalue(), overwrite)


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    with naming(Path(path)), Path(path).open("rb") as file:
        if file.read(40)[30:] != _MANIFEST.encode():
            raise Error("This is not a Turnsight model: give a file that `turnsight teach` wrote.")
        try:
            with zipfile.ZipFile(file) as archive:
                return _model(_manifest(archive), _Reader(archive))
        except _DAMAGE as error:
            raise Error(f"The model is damaged or cut short ({error}): copy it again, or teach it again.") from None


def _arrays(model: Model) -> dict[str, Array]:
    bubbles = model.bubbles
    arrays = {f"views/{key}": np.array([getattr(view, key) for view in bubbles.views]) for key in _VIEW_FIELDS}
    arrays |= {
        f"bubbles/{key}": getattr(bubbles, key) for key in ("centre", "borders", "reliefs", "offsets", "likeness")
    }
    arrays |= {"cover/chosen": model.cover.chosen, "cover/extents": model.cover.extents, "palettes": model.palettes}
    arrays |= {f"symmetries/{key}": value for key, value in vars(model.symmetries).items()}
    arrays |= {
        f"patterns/{key}": getattr(model.patterns.operator, key) for key in ("mean", "weights", "words", "labels")
    }
    arrays |= {"patterns/centres": model.patterns.operator.centres.reshape(len(model.patterns.views), -1)}
    arrays |= {"patterns/views": model.patterns.views, "patterns/rolls": model.patterns.rolls}
    if model.mesh is not None:
        arrays |= {f"mesh/{key}": value for key, value in vars(model.mesh).items()}
    for name, finder in model.finders.items():
        operator = finder.operator
        arrays |= {
            f"{name}/{key}": getattr(operator, key) for key in ("patterns", "covers", "circles", "supports", "weights")
        }
        arrays |= {f"{name}/{key}": getattr(operator.background, key) for key in ("mean", "autocovariance")}
        arrays |= {f"{name}/poses": finder.poses, f"{name}/radii": finder.radii}
    return arrays


_VIEW_FIELDS = ("image", "pose", "radius", "framing")


def _row_differences(array: Array) -> Array:
    """Stacks of pictures and fields compress far better as each row's change from the one above."""
    return np.diff(array, axis=1, prepend=array.dtype.type(0)) if _is_stack(array) else array


def _is_stack(array: Array) -> bool:
    return array.ndim > 2 and array.dtype.kind in "iu"


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise Error(f"The model unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB: teach it with fewer views.")
    _require(
        all(each.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.infolist()), "packing"
    )
    with archive.open(_MANIFEST) as member:
        manifest = dict(json.loads(member.read(_MAX_MANIFEST_BYTES)))
    _require(manifest["format"] == FORMAT, "format")
    if manifest["version"] > VERSION:
        raise Error(f"The model has format version {manifest['version']}, newer than {VERSION}: upgrade Turnsight.")
    return _from_format_1(manifest) if manifest["version"] == 1 else manifest


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no patterns, and its threshold is on the jets. It was 0.4 at most, unless a look-alike raised it."""
    least_jets = manifest["threshold"] if manifest["threshold"] > 0.4 else 0.0
    return manifest | {"threshold": USUAL_THRESHOLD, "least_jets": least_jets, "filter": None}


@dataclass(frozen=True)
class _Reader:
    """Reads arrays, and checks each against the kind and the shape that it must have."""

    archive: zipfile.ZipFile
    lengths: dict[str, int] = field(default_factory=dict)

    def __call__(self, key: str, kind: type, *shape: int | str, low: float = -np.inf, high: float = np.inf) -> Array:
        """A name in `shape` stands for any length, but the same one wherever it appears."""
        # Reading all of it first lets the archive's checksum catch damage before the header is parsed.
        member = io.BytesIO(self.archive.read(f"{key}.npy"))
        np.lib.format.read_magic(member)
        found, _, dtype = np.lib.format.read_array_header_1_0(member)
        _require(np.issubdtype(dtype, kind) and len(found) == len(shape), key)
        for length, wanted in zip(found, shape, strict=True):
            _require(length == (self.lengths.setdefault(wanted, length) if isinstance(wanted, str) else wanted), key)
        array = np.frombuffer(member.getbuffer(), dtype, offset=member.tell()).reshape(found)
        if _is_stack(array):
            for row in range(1, array.shape[1]):
                array[:, row] += array[:, row - 1]
        else:
            _require(bool((np.isfinite(array) & (array >= low) & (array <= high)).all()), key)
        return array


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def _model(manifest: dict[str, Any], read: _Reader) -> Model:
    bubbles = _bubbles(read, bool(manifest["metric"]))
    filters = [GREY_EDGES, COLOUR_EDGES] if bubbles.channels == 3 else [GREY_EDGES]
    cover = Cover(
        read("cover/chosen", np.integer, "V"), read("cover/extents", np.floating, "V", 2), float(manifest["tau"])
    )
    symmetries = Symmetries(
        read("symmetries/discrete", np.floating, "discrete", 4, 4),
        read("symmetries/axes", np.floating, "axes", 3),
        read("symmetries/centre", np.floating, 3),
    )
    mesh = None
    if bubbles.metric:
        vertices = read("mesh/vertices", np.floating, "vertices", 3)
        mesh = Mesh(vertices, read("mesh/faces", np.integer, "faces", 3, low=0, high=len(vertices) - 1))
    palettes, threshold = read("palettes", np.floating, "palettes", BINS), float(manifest["threshold"])
    least_jets = float(manifest["least_jets"])
    _require(0 <= threshold <= 1 and 0 <= least_jets <= 1 and len(palettes) > 0, "threshold or palettes")
    patterns = _patterns(read, len(bubbles.views)) if manifest["filter"] == FILTER else None
    finders = {each.name: _finder(read, each) for each in filters}
    return Model(manifest["name"], finders, bubbles, cover, palettes, threshold, mesh, symmetries, least_jets, patterns)


def _patterns(read: _Reader, view_count: int) -> Patterns:
    words = read("patterns/words", np.floating, "words", DEPTH)
    operator = PatchOperator(
        read("patterns/mean", np.float32, DEPTH),
        read("patterns/centres", np.int8, "T", CELLS**2 * DEPTH).reshape(-1, CELLS**2, DEPTH),
        read("patterns/weights", np.float32, "T", CELLS**2, low=0, high=1),
        words,
        read("patterns/labels", np.int16, "T", CELLS**2, low=0, high=len(words) - 1),
    )
    _require(len(operator.weights) > 0, "patterns")
    views = read("patterns/views", np.integer, "T", low=0, high=view_count - 1)
    return Patterns(operator, views, read("patterns/rolls", np.floating, "T"))


def _bubbles(read: _Reader, metric: bool) -> Representation:
    images = read("views/image", np.uint8, "V", "side", "side", "channels")
    _require(0 < len(images) <= MOST_VIEWS and images.shape[1] in (128, 256) and images.shape[3] in (2, 4), "views")
    poses, framings = read("views/pose", np.floating, "V", 4, 4), read("views/framing", np.floating, "V", 3)
    radii = read("views/radius", np.floating, "V", low=1e-9).tolist()
    return Representation(
        [CentredView(*each) for each in zip(images, poses, radii, framings, strict=True)],
        read("bubbles/centre", np.floating, 3),
        metric,
        read("bubbles/borders", np.integer, "V", 4, low=-1, high=len(images) - 1),
        read("bubbles/reliefs", np.int16, "V", FIELD_CELLS, FIELD_CELLS),
        read("bubbles/offsets", np.int16, "V", FIELD_CELLS, FIELD_CELLS, 4, 2),
        read("bubbles/likeness", np.uint8, "V", FIELD_CELLS, FIELD_CELLS, 4),
    )


def _finder(read: _Reader, filter_: Filter) -> Finder:
    name, cells, lags = filter_.name, filter_.cells, 2 * filter_.cells - 1
    channels = filter_.apply(np.zeros((8, 8, 3) if filter_.colour else (8, 8), np.uint8)).shape[-1]
    background = Background(
        read(f"{name}/mean", np.floating, channels),
        read(f"{name}/autocovariance", np.floating, lags, lags, channels, channels),
    )
    operator = Operator(
        filter_,
        background,
        read(f"{name}/patterns", np.floating, name, cells, cells, channels),
        read(f"{name}/covers", np.floating, name, cells, cells),
        read(f"{name}/circles", np.floating, name, 3),
        read(f"{name}/supports", np.floating, name, low=1e-6),
        read(f"{name}/weights", np.floating, name),
    )
    _require(0 < len(operator.weights) <= MOST_VIEWS, name)
    return Finder(
        operator, read(f"{name}/poses", np.floating, name, 4, 4), read(f"{name}/radii", np.floating, name, low=1e-9)
    )
