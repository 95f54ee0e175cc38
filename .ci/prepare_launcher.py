"""Makes play_launch runnable on the Jazzy wheels, as the command `play_launch` of this environment."""

import shlex
import shutil
import sys
from pathlib import Path

import ament_index_python

from turnsight.ros.interfaces import Package, generate

launcher = Path(sys.argv[1])
# It links to these services' types, and calls none of them here.
generate(Package("composition_interfaces", Path(__file__).parent / "launcher_interfaces"))

# Only its Python library is taken from its own environment, whose other libraries would hide the system's.
private = launcher / "python_library"
private.mkdir(exist_ok=True)
for library in launcher.glob("lib/libpython3.10.so*"):
    (private / library.name).unlink(missing_ok=True)
    (private / library.name).symlink_to(library)
folders = [private, Path(sys.prefix, "lib"), *Path(sys.prefix).glob("lib/python*/site-packages/ros_*.libs")]
# Python launch files import this, which is pure Python.
index = Path(ament_index_python.__file__).parent
shutil.copytree(index, private / index.name, dirs_exist_ok=True)

command = Path(sys.prefix, "bin/play_launch")
command.write_text(
    "#!/bin/sh\n"
    f"export LD_LIBRARY_PATH={shlex.quote(':'.join(map(str, folders)))}:$LD_LIBRARY_PATH\n"
    f"export PYTHONPATH=$PYTHONPATH:{shlex.quote(str(private))}\n"
    "export NROS_PYTHON=/usr/bin/python3\n"  # for Python launch files, which need one with a shared library
    f'exec {shlex.quote(str(launcher / "bin/play_launch"))} "$@"\n'
)
command.chmod(0o755)
