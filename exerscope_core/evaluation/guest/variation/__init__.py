"""What may differ between real runs, and so is varied between the trials of an evaluation."""
