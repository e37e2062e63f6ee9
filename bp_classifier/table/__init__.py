"""Feature tables: their columns, the recipes that train on them, and the trained model."""
