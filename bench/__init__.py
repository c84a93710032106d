"""Compares shellhelper with other ways to run a command. docs/benchmark.md has the method."""
