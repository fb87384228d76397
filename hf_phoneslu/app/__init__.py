"""A page to speak to a model, and the same answers over HTTP."""
