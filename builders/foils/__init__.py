"""Wrong values, near-miss captions and foil images, all lent by other bundles."""
