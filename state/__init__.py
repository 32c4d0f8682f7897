"""From batches of events to snapshots of the window."""
