"""The tests and analysis of `bp-pid commission`. `ros/commission` connects them to a driver."""
