"""Training on tiles. Equation numbers are those of Tsiolis (2019).

objectives/     the residual of a cell; `hilbert.py` is Hilbert-MLE, eq. 11
estimators.py   which words make up a tile: eqs. 11 to 13
step.py         from a tile to new weights, by `optimiser.py`
tied.py         one table in place of two, for symmetric counts
feed.py         each step's tile, from the host or (`resident.py`) from the device
loop.py         rounds of steps, with checkpoints and (`shares.py`) several replicas
trainer.py      the options, their defaults, and what puts the rest together
"""
