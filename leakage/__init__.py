"""Overlap with reference benchmarks, in text and in pixels."""
