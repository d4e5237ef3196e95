"""What may serve as a driver: categories, events, holidays and weather, and the screening of leaks."""
