"""The properties of a program that ExeRScope relates to a model's mistakes."""
