"""From a snapshot to ranked seeds. No I/O and no clock."""
