"""From a saved model to answers."""
