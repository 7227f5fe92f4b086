"""The mapper's rules: markup comes off, values are found, clauses become claims, and one claim wins."""
