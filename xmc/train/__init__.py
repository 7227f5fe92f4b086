"""The CARGO-VL trainer."""
