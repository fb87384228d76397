"""Templates of the cards that saved models and datasets carry."""
