"""The paper's validation protocol: gets solutions, and tries them against their tests."""
