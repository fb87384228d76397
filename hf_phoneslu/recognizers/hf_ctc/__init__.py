"""Any `AutoModelForCTC` as a recogniser."""
