"""Reading the files that `stilltrue import` takes."""
