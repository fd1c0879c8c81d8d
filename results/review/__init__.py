"""What `review` finds in stored matches: habits, outcomes and open-card mistakes."""
