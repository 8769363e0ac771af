"""Export, and the two kinds of import: of new memories, and of an export."""
