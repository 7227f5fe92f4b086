"""JSON Schemas of the bundle, the manifest and the reports."""
