"""Drives JVMs as whole processes: test programs, generated programs, benchmarks and launcher tests."""
