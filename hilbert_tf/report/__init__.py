"""One HTML file that shows what a model has learnt."""
