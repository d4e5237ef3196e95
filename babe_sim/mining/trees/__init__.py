"""ID3 decision trees."""
