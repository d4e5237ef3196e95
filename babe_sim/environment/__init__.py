"""The world that agents live in: the day-by-day replay and the synthetic market."""
