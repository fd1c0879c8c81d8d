"""Walking one bot through the whole protocol."""
