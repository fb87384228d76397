"""The recogniser that ships in the package."""
