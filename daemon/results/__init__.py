"""What swaywatch says: seed sets, shifts, explanations and reports."""
