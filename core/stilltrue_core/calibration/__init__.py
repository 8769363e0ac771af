"""Measures a scorer on labelled pairs and finds the threshold at which it is safe."""
