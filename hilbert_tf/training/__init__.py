"""From counts to a model. Start at `run_training` in `train.py`; each trainer has a folder."""
