"""How likely a model's plain prediction is to be wrong, relative to other code."""
