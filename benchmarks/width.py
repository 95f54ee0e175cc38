"""Times every feature through Python and the command line, from small pictures to large, as a Markdown table.

    python benchmarks/width.py --models FOLDER

The scene shows three objects to a recogniser that knows ten, at its defaults. Missing models are taught first.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from known_objects import SHOWN, sway, teach_missing
from threadpoolctl import threadpool_limits

import turnsight
from turnsight.grasping import Grasper
from turnsight.sim import objects, scenes
from turnsight.sources.bop import SceneWriter

SIZES = (320, 240), (640, 480), (1920, 1080), (4000, 3000)
EVALUATED_FRAMES = 10


def median_ms(work, repeats=5):
    return 1000 * np.median(timeit.repeat(work, number=1, repeat=repeats))


def command_ms(*words, repeats=3):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, words)]
    return median_ms(partial(subprocess.run, command, check=True, capture_output=True, env=environment), repeats)


def turnsight_ms(*words, repeats=3):
    return command_ms("-m", "turnsight", *words, repeats=repeats)


def by_size(size, folder, models, scratch):
    """The times that depend on the picture's size."""
    camera = turnsight.Camera.centred(size[1] * 5 / 3, *size)
    (picture,), path = sway(camera, 1), scratch / "frames" / "0.jpg"
    path.parent.mkdir(exist_ok=True)
    for number in range(EVALUATED_FRAMES):
        cv2.imwrite(str(path.with_stem(str(number))), picture)
    one, ten = turnsight.Recognizer([models[SHOWN[0]]]), turnsight.Recognizer(models.values())
    tracker, found = turnsight.Tracker(ten), ten.detect(picture, camera)
    tracker.update(picture, camera, seeds=found)
    (view,) = scenes.studio_views(objects.generate(SHOWN[0]), camera, scenes.rings((30,), 1, 0.3))
    evaluation = "evaluate", path.parent, "--model", folder, "--out", scratch / "run", "--overwrite", "--jobs", 1
    return {
        "`detect`, 1 model": median_ms(partial(one.detect, picture, camera)),
        "`detect`, 10 models": median_ms(partial(ten.detect, picture, camera)),
        f"Tracking {len(SHOWN)} objects": median_ms(partial(tracker.update, picture, camera, seeds=[])),
        "`classify`, 10 models": median_ms(partial(ten.classify, view.image, camera)),
        "`turnsight detect`, 1 model": turnsight_ms("detect", path, "--model", folder / f"{SHOWN[0]}.turnsight"),
        "`turnsight detect`, 10 models": turnsight_ms("detect", path, "--model", folder),
        f"`turnsight evaluate`, {EVALUATED_FRAMES} frames": turnsight_ms(*evaluation, repeats=1),
    }


def once(folder, models, scratch):
    """The times that don't."""
    path, camera = folder / f"{SHOWN[0]}.turnsight", turnsight.Camera.centred(800, 640, 480)
    views, writer = (
        scenes.studio_views(objects.generate(SHOWN[0]), camera, scenes.rings()),
        SceneWriter(scratch / "bop"),
    )
    for view in views:
        writer.add(view)
    found = turnsight.Recognizer(models.values()).detect(*sway(camera, 1), camera)
    grasper = Grasper(models[name] for name in SHOWN)
    return {
        '`python -c "import cv2, scipy.linalg"`': command_ms("-c", "import cv2, scipy.linalg"),
        '`python -c "import turnsight"`': command_ms("-c", "import turnsight"),
        "`load`": median_ms(partial(turnsight.load, path)),
        f"`teach`, {len(views)} views at 640x480": median_ms(partial(turnsight.teach, views), 1),
        "`turnsight teach`, the same": turnsight_ms("teach", writer.folder, "--out", scratch, repeats=1),
        "`turnsight inspect`": turnsight_ms("inspect", path, "--out", scratch / "page.html", repeats=1),
        "Planning a model's grasps": median_ms(partial(Grasper, [models[SHOWN[0]]]), 1),
        "Ranking them among neighbours": median_ms(partial(grasper.grasps, found[0], found)),
    }


@click.command(help=__doc__)
@click.option("--models", "folder", type=Path, required=True)
def main(folder):
    teach_missing(folder)
    threadpool_limits(1)
    cv2.setNumThreads(1)
    models = {path.stem: turnsight.load(path) for path in sorted(folder.glob("*.turnsight"))}
    with tempfile.TemporaryDirectory() as scratch:
        columns = [by_size(size, folder, models, Path(scratch)) for size in SIZES]
        print("| ms |", " | ".join(f"{width}x{height}" for width, height in SIZES), "|\n" + "|---" * 5 + "|")
        for name in columns[0]:
            print(f"| {name} |", " | ".join(f"{column[name]:,.0f}" for column in columns), "|")
        print("\n| | ms |\n|---|---|")
        for name, milliseconds in once(folder, models, Path(scratch)).items():
            print(f"| {name} | {milliseconds:,.0f} |")


if __name__ == "__main__":
    main()
