"""The structural probe: how much of a treebank's trees a model's vectors hold."""
