"""How the properties of programs bear on a model's results, as a page, data and figures."""
