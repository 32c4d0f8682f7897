"""Where the engine gets its events from."""
