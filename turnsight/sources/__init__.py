"""Where views and frames come from: folders, BOP scenes, bags, video and meshes."""

from turnsight.sources.frame import Frame, Reading
from turnsight.sources.frames import read_frames
from turnsight.sources.views import read_views

__all__ = ["Frame", "Reading", "read_frames", "read_views"]
