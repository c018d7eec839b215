"""Training on tiles: the step, its objectives and estimators, and the loop around it."""
