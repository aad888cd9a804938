"""EventBridge's schedules, and the events that AWS's own services publish."""
