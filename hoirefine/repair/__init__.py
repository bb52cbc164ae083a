"""Reference preparation, hands and the planner."""
