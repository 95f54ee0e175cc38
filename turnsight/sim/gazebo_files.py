"""The cell and its objects, written as Gazebo reads them."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from turnsight.cell.robot import Positions
from turnsight.sim.optics import Light
from turnsight.sim.world import BACKDROP, Cell, Placement, Scene
from turnsight.sources.picture_files import write_picture
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import direction, transform

STATE_TOPIC = "/joints"
_STEPS_A_FRAME = 4
# Ogre's lights are linear and its pictures gamma-coded, so these give about the brightness that MuJoCo does.
_LAMP_GAIN, _AMBIENT_GAIN = 1.3, 0.7

_WORLD = """<sdf version="1.9"><world name="cell">
  <physics type="dart"><max_step_size>{step_s}</max_step_size><real_time_factor>{factor}</real_time_factor></physics>
  <gravity>0 0 0</gravity>
  <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
  <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>
  <scene><ambient>{ambient} 1</ambient><background>{backdrop} 1</background></scene>
  <light type="directional" name="lamp">
    <cast_shadows>true</cast_shadows><diffuse>{lamp} 1</diffuse><direction>{direction}</direction>
  </light>
  <include><uri>{urdf}</uri></include>
</world></sdf>"""
_STATES = f"""<gazebo>
  <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
    <topic>{STATE_TOPIC}</topic>
  </plugin>
</gazebo>"""
_SERVO = """<gazebo>
  <plugin filename="gz-sim-joint-position-controller-system" name="gz::sim::systems::JointPositionController">
    <joint_name>{name}</joint_name><topic>{topic}</topic><initial_position>{position}</initial_position>
    <use_velocity_commands>true</use_velocity_commands>
  </plugin>
</gazebo>"""
# Gazebo's cameras look along x, and the optical frame along z.
_SENSOR = """<gazebo reference={frame}><sensor name="camera{number}" type="camera">
  <pose>0 0 0 0 -1.5707963268 1.5707963268</pose><topic>{topic}</topic><update_rate>{rate_hz}</update_rate>
  <camera>
    <horizontal_fov>{fov}</horizontal_fov><clip><near>0.04</near><far>10</far></clip>
    <image><width>{width}</width><height>{height}</height><format>R8G8B8</format></image>
  </camera>
</sensor></gazebo>"""


def target_topic(number: int) -> str:
    """Where a joint takes its target."""
    return f"/target{number}"


def image_topic(number: int) -> str:
    """Where a sensor sends its frames."""
    return f"/camera{number}/image"


def write_world(folder: Path, cell: Cell, scene: Scene, sensors: Sequence[Camera], positions: Positions) -> Path:
    """Write the world, with a servo for each of `positions` and a sensor for each centred camera. Returns its file."""
    robot = cell.description()
    links = {link.get("name"): link for link in robot.findall("link")}
    for number, placement in enumerate((*cell.decor(), *scene.placements)):
        geometry = ElementTree.SubElement(ElementTree.SubElement(links[placement.link], "visual"), "geometry")
        ElementTree.SubElement(geometry, "mesh", filename=str(_write_mesh(folder / f"solid{number}.obj", placement)))
    # DART lets go of a joint that meets any of its limits. The controllers keep to the true ones.
    for limit in robot.findall("joint/limit"):
        limit.attrib.update(lower="-1e9", upper="1e9", velocity="1e9", effort="1e12")
    extras = [_STATES]
    for number, (name, position) in enumerate(positions.items()):
        extras.append(_SERVO.format(name=escape(name), topic=target_topic(number), position=position))
    for number, sensor in enumerate(sensors):
        assert sensor.size is not None
        (width, height), frame = sensor.size, quoteattr(cell.settings.camera_frame)
        values = {"fov": 2 * math.atan(width / 2 / sensor.focal_px), "rate_hz": cell.settings.rate_hz}
        extras.append(
            _SENSOR.format(frame=frame, number=number, topic=image_topic(number), width=width, height=height, **values)
        )
    robot.extend([ElementTree.fromstring(extra) for extra in extras])
    ElementTree.ElementTree(robot).write(folder / "cell.urdf")
    step_s = cell.period_ns / _STEPS_A_FRAME / 1e9
    values = {"step_s": step_s, "factor": cell.settings.time_factor}
    world = _WORLD.format(urdf=escape(str(folder / "cell.urdf")), **values, **_lighting(scene.light))
    (folder / "world.sdf").write_text(world, "utf-8")
    return folder / "world.sdf"


def _lighting(light: Light) -> dict[str, str]:
    tint = np.array(light.tint[::-1])
    vectors = {
        "lamp": (tint * light.lamp * _LAMP_GAIN).clip(0, 1),
        "ambient": tint * light.ambient * _AMBIENT_GAIN,
        "direction": -direction(light.azimuth_deg, light.elevation_deg),
        "backdrop": (np.array(BACKDROP[::-1]) / 255) ** 2.2,
    }
    return {name: " ".join(map(str, vector.tolist())) for name, vector in vectors.items()}


def _write_mesh(path: Path, placement: Placement) -> Path:
    """An OBJ file of the solid in its link's frame, with its material and texture."""
    solid, texture, material = placement.solid, path.with_suffix(".png"), path.with_suffix(".mtl")
    write_picture(texture, solid.texture)
    material.write_text(f"newmtl paint\nKa 1 1 1\nKd 1 1 1\nKs 0.05 0.05 0.05\nmap_Kd {texture.name}\n")
    with path.open("w") as file:
        file.write(f"mtllib {material.name}\nusemtl paint\n")
        np.savetxt(file, transform(solid.vertices[solid.faces.ravel()], placement.pose), "v %.6f %.6f %.6f")
        np.savetxt(file, solid.normals.reshape(-1, 3) @ placement.pose[:3, :3].T, "vn %.4f %.4f %.4f")
        np.savetxt(file, solid.uv.reshape(-1, 2) * (1, -1) + (0, 1), "vt %.6f %.6f")
        np.savetxt(file, np.arange(1, solid.faces.size + 1).repeat(3).reshape(-1, 9), "f" + " %d/%d/%d" * 3)
    return path
