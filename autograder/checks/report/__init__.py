"""What a student is told, as text and as HTML."""
