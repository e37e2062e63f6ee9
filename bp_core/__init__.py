"""What the speed controller and the speech classifier both use."""
