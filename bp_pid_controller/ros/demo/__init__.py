"""`bp-pid demo`: runs the nodes as processes and records them."""
