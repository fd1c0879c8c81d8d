"""From a config to finished matches: plans, workers and the referee."""
