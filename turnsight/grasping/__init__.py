"""Parallel-jaw grasps from a taught shape."""

from turnsight.grasping.choosing import Grasper
from turnsight.grasping.grasps import Grasp, Gripper
from turnsight.grasping.planning import plan_grasps, resting_poses

__all__ = ["Grasp", "Grasper", "Gripper", "plan_grasps", "resting_poses"]
