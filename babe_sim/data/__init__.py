"""Users' files, read into one validated sales history."""
