"""The demo's course: teach, scatter, find, and score."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from turnsight import Camera, Mesh, Symmetries, load
from turnsight.cell.zoom import read_zoom
from turnsight.model.shape import nearest_equivalent
from turnsight.ros.client import TeachingError
from turnsight.ros.demo import pictures
from turnsight.ros.demo.operator import Operator, Sight
from turnsight.ros.demo.private_cell import Nodes, isolate
from turnsight.ros.share import share_folder
from turnsight.sim import objects
from turnsight.sim.placing import upright
from turnsight.sim.scoring import Outcome, score
from turnsight.sim.settings import Demo, Simulation
from turnsight.sim.world import BENCH, CELL_URDF, Cell, find_solid
from turnsight.sources import read_frames
from turnsight.sources.picture_files import write_picture
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress
from turnsight_imaging.rigid import inverse, look_at, rigid

MESH_SIZE_M = 0.1
_TAUGHT_IN_A_SCENE, _OTHERS_IN_A_SCENE = 3, 3
# The camera's azimuth, elevation and distance at the bench lie between these.
_VIEWS = (65.0, 40.0, 0.6), (115.0, 60.0, 0.6)
_FOCAL_PX = 720.0
# The teaching rings share the elevations up to this evenly.
_HIGHEST_DEG = 80
# A scene is scored after this many scans of it, whatever they found.
_SCANS = 3
_FILMED_SCENES = 4


@contextmanager
def simulated_cell(settings: Demo, logs: Path, models: Path | None) -> Iterator[Operator]:
    """A cell whose nodes are yet to be started. Its arm and clock go faster than real ones, to save minutes."""
    with tempfile.TemporaryDirectory(prefix="turnsight_demo_") as scratch:
        namespace = isolate(Path(scratch))
        shared = {"models": str((models or Path(scratch, "models")).absolute())}
        elevations_deg = [_HIGHEST_DEG * (ring + 0.5) / settings.rings for ring in range(settings.rings)]
        views = {"turns": settings.turns, "elevations_deg": elevations_deg}
        parameters: dict[str, dict[str, Any]] = {
            "simulator": {"engine": settings.simulator, "rate_hz": 5, "time_factor": 5},
            "camera_control": {"lens": share_folder() / "config/lens", "speed": 1, "max_speed_m_s": 0.5},
            "sampler": {"empty_cell": Path(scratch, "empty"), "settle_s": 0.1, **views},
            "learner": {**shared, "recordings": Path(scratch, "recordings")},
            "recognizer": shared,
            "pose": shared,
            "situation": {"pictures": Path(settings.situation).absolute(), "patience_s": 60},
            "grasp": {**shared, "fixed_frame": BENCH},
        }
        with closing(Nodes(namespace, logs, parameters)) as nodes, closing(Operator(namespace, nodes)) as operator:
            yield operator


class Show:
    """One run. It keeps the frames for its picture and animation as it goes."""

    def __init__(self, operator: Operator, sources: Sequence[str], seed: int, progress: Progress) -> None:
        """`sources` are the objects to teach: shipped names or mesh files."""
        self.operator, self.rng, self.progress = operator, np.random.default_rng(seed), progress
        self.sources = dict(zip(_distinct_names(sources), sources, strict=True))
        self.solids = {name: find_solid(source, MESH_SIZE_M) for name, source in self.sources.items()}
        self.hulls: dict[str, Mesh] = {}
        self._symmetries: dict[str, Symmetries] = {}
        self.film: list[Image] = []
        self._lessons: list[Image] = []
        self._first_scene: tuple[list[str], int, Image] | None = None

    def teach(self) -> Iterator[str]:
        """Teach each object that has no model yet. Yields a line about each, and goes on if one fails."""
        operator = self.operator
        self.progress("Starting the cell", 0, 0)
        operator.nodes.start("simulator", "camera_control", "sampler", "learner")
        operator.arrange()
        operator.until(operator.learner_is_up, "The learner")
        known = {model.name for model in operator.list_models()}
        if new := [name for name in self.sources if name not in known]:
            operator.record_empty_cell(self.progress)
        for name in new:
            operator.arrange(self.sources[name], mesh_size_m=MESH_SIZE_M)
            try:
                result = operator.teach(name, progress=_titled(name, self.progress))
            except TeachingError as error:
                operator.nodes.check()
                yield f"{name} was not taught: {error}"
                continue
            yield f"{name}: {result.message}"
            frames = list(read_frames(result.recording))
            ring = [frame.image for frame in frames[len(frames) // 4 : len(frames) // 2]]
            self._lessons.append(ring[len(ring) // 8])
            self.film += [pictures.captioned(each.copy(), f"Teaching: {name}") for each in ring[::2]]
        # These would take up each model as it is saved, but would slow the teaching of the next.
        operator.nodes.start("recognizer", "pose")
        for model in (load(each.path) for each in operator.list_models()):
            if model.mesh is not None:
                self.hulls[model.name], self._symmetries[model.name] = model.mesh, model.symmetries
        operator.start_watching()
        operator.until(operator.sight, "A pose message")

    def scatter(self, names: Sequence[str], loose: bool = False) -> tuple[list[str], int, dict[str, Pose]]:
        """Scatter the named objects among untaught ones. Returns the scene, its seed, and each one's true pose."""
        strangers = [name for name in objects.NAMES if name not in self.hulls and name not in self.sources]
        others = self.rng.permutation(strangers)[:_OTHERS_IN_A_SCENE].tolist()
        bench, seed = [*(self.sources[name] for name in names), *others], int(self.rng.integers(2**32))
        placed = self.operator.arrange(bench=bench, seed=seed, vary_light=True, mesh_size_m=MESH_SIZE_M, loose=loose)
        return bench, seed, {name: pose for name, (_, pose) in zip(names, placed, strict=False)}

    def look(self, meanwhile: Callable[[], None] = lambda: None) -> Sight:
        """Move to a random viewpoint, and return the sight that is scored."""
        azimuth_deg, elevation_deg, distance_m = self.rng.uniform(*_VIEWS).tolist()
        ended_ns = self.operator.look_at_bench((azimuth_deg, elevation_deg, distance_m), _FOCAL_PX, meanwhile)
        return self.operator.sight_after_scans(ended_ns, _SCANS)

    def scenes(self, count: int) -> Iterator[list[Outcome]]:
        """Score so many scenes."""
        for number in range(count):
            self.progress("Finding the objects", number, count)
            names = np.roll(list(self.sources), -number * _TAUGHT_IN_A_SCENE)[:_TAUGHT_IN_A_SCENE].tolist()
            bench, seed, truths = self.scatter(names)
            sights: dict[int, Sight] = {}
            sight = self.look(lambda: self._note(sights))  # noqa: B023 (called before the next round)
            picture = pictures.drawn(sight, self.hulls)
            self._first_scene = self._first_scene or (bench, seed, picture)
            if number < _FILMED_SCENES:
                self.film += [*(pictures.drawn(each, self.hulls) for each in sights.values()), *[picture] * 8]
            yield self._score(sight, truths)

    def _score(self, sight: Sight, truths: dict[str, Pose]) -> list[Outcome]:
        """Compare at each object's middle. Its model's frame is the turntable's, on which it stood upright."""
        wanted = {
            name: sight.camera_from_bench @ it @ inverse(upright(self.solids[name])) for name, it in truths.items()
        }
        middles = {name: rigid(np.eye(3), (0, 0, np.ptp(self.solids[name].vertices[:, 2]) / 2)) for name in truths}
        found = []
        for name, pose in sight.found:
            # A shipped object gets no credit for a symmetry that it lacks. A mesh's are known only from its model.
            if name in truths and (self.solids[name].symmetries or self.sources[name] not in objects.NAMES):
                pose = nearest_equivalent(pose, wanted[name], self._symmetries[name])
            found.append((name, pose @ middles.get(name, np.eye(4))))
        return score(found, {name: pose @ middles[name] for name, pose in wanted.items()})

    def _note(self, sights: dict[int, Sight]) -> None:
        if sight := self.operator.sight(max(sights, default=self.operator.arranged_ns)):
            sights[sight.stamp_ns] = sight

    def write_pictures(self, picture: Path, animation: Path) -> None:
        """Write what was seen."""
        assert self._first_scene is not None
        bench, seed, result = self._first_scene
        overview = _overview(next(iter(self.sources.values())), bench, seed, len(result))
        write_picture(picture, pictures.poster(overview, self._lessons, result))
        pictures.write_animation(animation, self.film)


def _distinct_names(sources: Sequence[str]) -> list[str]:
    """The files' stems or, if those repeat, their folders' names, which is how scanned objects come."""
    for names in ([Path(each).stem for each in sources], [Path(each).absolute().parent.name for each in sources]):
        if len(set(names)) == len(names):
            return names
    raise Error("Two of the objects have the same name: give each once, or rename one.")


def _titled(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage}", done, total)


def _overview(turntable: str, bench: list[str], seed: int, size_px: int) -> Image:
    """The cell from outside."""
    from turnsight.sim.mujoco_world import MujocoWorld

    cell = Cell(Simulation(), CELL_URDF.read_text("utf-8"), read_zoom(share_folder() / "config/lens"))
    world = MujocoWorld(cell)
    world.arrange(cell.scene(turntable, bench, seed, False, MESH_SIZE_M))
    world.advance(cell.start_positions())
    pose = look_at(-28, 22, 1.9) @ rigid(np.eye(3), (-0.4, 0, -0.36))
    picture = world.picture(Camera.centred(1.45 * size_px, size_px, size_px), pose)
    world.close()
    return picture
