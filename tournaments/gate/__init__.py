"""The sequential strength test of one bot against another."""
