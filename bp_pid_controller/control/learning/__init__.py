"""Online back-propagation: the gain network and the load network."""
