"""A wheeled base: kinematics, limits on the body's motion, and odometry."""
