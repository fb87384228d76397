"""From labelled data to a saved model."""
