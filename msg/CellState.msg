# What the cell can move, and whether it may.

bool allowed
string stop_reason   # why it may not

bool has_arm
bool has_head
bool has_turntable
bool free_motion        # the arm may leave the taught waypoints
uint32 waypoint_count
float64 min_focal_px    # both 0 with no zoom
float64 max_focal_px
