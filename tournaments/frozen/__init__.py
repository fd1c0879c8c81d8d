"""What a bot is: its files, its version, and the private copy that it is built and played in."""
