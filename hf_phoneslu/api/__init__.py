"""Public functions that serve the paper's corpora and folders as well as users' own."""
