"""What only a run on the embedded log needs: its upkeep, and the move to Kafka."""
