"""A live course: students fetch, hand in and read results while a service grades."""
