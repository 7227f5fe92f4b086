"""Sources, screening, captions, foils and shards: everything that `xmc build` runs."""
