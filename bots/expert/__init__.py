"""The house bot that searches."""
