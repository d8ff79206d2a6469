"""What an assignment is: its settings, its questions and its time limits."""
