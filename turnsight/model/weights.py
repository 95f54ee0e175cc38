"""The pretrained network's weights: where they come from, and that they are the right ones."""

import hashlib
import os
from pathlib import Path

from turnsight.sources.files import naming, write_atomically
from turnsight_imaging.errors import Error

REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE, SHA256 = "model.safetensors", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
FOLDER_VARIABLE = "TURNSIGHT_WEIGHTS"

_PREPARE = "run `turnsight weights FOLDER` on a machine with internet, copy the folder here"


def read_weights() -> bytes:
    """The safetensors file: from the folder that the environment names, or else from the hub's cache."""
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return _checked(_download(), "run `turnsight weights` to fetch them again")
    path = Path(folder, FILE).expanduser()
    if not path.is_file():
        raise Error(f"{FOLDER_VARIABLE} names {folder}, which has no {FILE}: {_PREPARE}, or unset the variable.")
    return _checked(path, f"{_PREPARE}, and replace this one")


def fetch_weights(folder: Path | None = None) -> Path:
    """Put sound weights in the hub's cache and, if one is given, in a folder. Returns their file."""
    path = _download()
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        path = _download(again=True)
    content = _checked(path, "check the proxy or mirror that they came through")
    if folder is None:
        return path
    write_atomically(folder / FILE, content)
    return folder / FILE


def _download(again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, force_download=again))
    except Exception as error:  # the hub's client raises those of whichever HTTP library it uses
        raise Error(
            f"The weights of {REPOSITORY} are not on this machine, and could not be downloaded "
            f"({type(error).__name__}): connect to the internet once, or {_PREPARE}, and name it in {FOLDER_VARIABLE}."
        ) from error


def _checked(path: Path, cure: str) -> bytes:
    with naming(path):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != SHA256:
            raise Error(f"These weights are damaged, or are not those of {REPOSITORY}: {cure}.")
    return content
