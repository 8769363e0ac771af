"""One module for each group of commands. At the top they import only click and `output`."""
