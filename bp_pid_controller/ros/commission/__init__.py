"""The ROS side of `bp-pid commission`: its parameters, processes and ports."""
