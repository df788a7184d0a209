"""What a study keeps on disk, so that it can resume."""
