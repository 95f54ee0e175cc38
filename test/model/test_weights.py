import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gbf_recognition.clutter import dead_leaves
from turnsight import Error
from turnsight.cli.main import main
from turnsight.model import weights
from turnsight.model.features import DEPTH, describe, describe_in_tiles
from turnsight_imaging.rigid import unit


def test_one_command_prepares_a_folder_that_serves_with_no_hub(tmp_path, monkeypatch):
    expected, folder = weights.read_weights(), tmp_path / "for the cell"
    assert weights.FOLDER_VARIABLE in CliRunner().invoke(main, ["weights", str(folder)]).output
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(folder))
    monkeypatch.delattr(weights, "_download")
    assert weights.read_weights() == expected


@pytest.mark.parametrize(("content", "cause"), [(None, "has no model.safetensors"), (b"cut short", "damaged")])
def test_missing_or_damaged_weights_get_their_cure(tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / weights.FILE).write_bytes(content)
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(Error, match=f"{cause}.*turnsight weights FOLDER"):
        weights.read_weights()


def test_with_no_hub_and_no_folder_detecting_stops_at_once_with_one_sentence(tmp_path):
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", weights.FOLDER_VARIABLE: ""}
    command = [
        sys.executable,
        "-m",
        "turnsight",
        "detect",
        tmp_path,
        "--model",
        Path(__file__).with_name("duck-0.1.0.turnsight"),
    ]
    done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    assert done.returncode == 1 and "turnsight weights FOLDER" in done.stderr and "Traceback" not in done.stderr


def test_a_patch_is_known_again_where_it_has_moved_to_under_other_light():
    picture = dead_leaves(14 * 26, np.random.default_rng(7))
    whole = unit(describe_in_tiles(picture).reshape(-1, DEPTH))
    window = unit(describe(cv2.convertScaleAbs(picture[14 * 9 : 14 * 17, 14 * 5 : 14 * 13], alpha=0.7)))
    rows, columns = np.divmod((window @ whole.T).argmax(-1), 26)
    assert np.mean((rows == np.arange(9, 17)[:, None]) & (columns == np.arange(5, 13))) > 0.9
