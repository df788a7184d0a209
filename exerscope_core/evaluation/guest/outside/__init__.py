"""What the program asks of the outside world: calls, imports and the environment."""
