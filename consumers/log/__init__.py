"""The log that holds the daemon's input and output: Kafka, or SQLite in the state folder."""
