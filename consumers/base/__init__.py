"""What every layer uses: arrays, strings, tables, time and errors."""
