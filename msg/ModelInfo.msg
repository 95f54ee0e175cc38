# One model in use.

string name
string path
uint32 view_count
bool metric         # whether it gives poses
float64 threshold   # the lowest score that it reports by default
