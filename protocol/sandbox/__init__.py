"""Confining an untrusted bot with bubblewrap: what it sees, what it may call, and when it runs."""
