"""The rules of Twenty-Nine: no input, output, clock or JSON."""
