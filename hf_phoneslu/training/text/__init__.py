"""Text as an aid to training: new phone strings for the training rows' sentences."""
