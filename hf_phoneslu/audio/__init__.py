"""Finding and decoding audio, and where the speech is in it."""
