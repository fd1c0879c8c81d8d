"""The wire, and one bot process with its clock, its faults and its sandbox."""
