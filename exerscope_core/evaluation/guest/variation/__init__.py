"""What may differ between real runs, and so is varied between the turns of an evaluation."""
