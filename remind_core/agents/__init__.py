"""The paper's Mutator, Executor and Inspector, their prompts, and what they may be told."""
