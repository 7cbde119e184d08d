"""What concerns the process: its threads, its memory and its warnings."""
