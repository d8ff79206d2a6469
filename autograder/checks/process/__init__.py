"""What runs beside the student's code: their cells, the calls to it, and hints."""
