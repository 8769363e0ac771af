"""Finding memories: their terms, passages and vectors, and how matches are scored."""
