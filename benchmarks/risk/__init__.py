"""The fit of the built-in risk profile, and how well it tells wrong answers from right ones."""
