import shutil

import pytest

from turnsight import Error
from turnsight.ros.model_folder import ModelFolder


def test_a_model_stays_in_use_while_its_file_is_damaged(models):
    folder, path = ModelFolder(str(models)), models / "carton.turnsight"
    assert folder.refresh() and not folder.refresh()
    model, whole = folder.models["carton"], path.read_bytes()
    path.write_bytes(whole[:1000])
    assert folder.refresh() and folder.models == {"carton": model} and str(path) in folder.problems[0]
    path.write_bytes(whole)
    assert folder.refresh() and folder.models["carton"] is not model and not folder.problems


def test_removing_a_name_keeps_each_file_that_had_it(models):
    shutil.copy(models / "carton.turnsight", models / "carton (copy).turnsight")
    folder = ModelFolder(str(models))
    folder.refresh()
    assert list(folder.models) == ["carton"] and "remove one" in folder.problems[0]
    folder.remove("carton")
    assert not folder.models and len(list(models.glob("removed/*"))) == 2
    with pytest.raises(Error, match="no model named"):
        folder.remove("carton")
