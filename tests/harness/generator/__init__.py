"""Random, terminating Java programs that aim at the compiler, and the shrinking of those that fail."""
