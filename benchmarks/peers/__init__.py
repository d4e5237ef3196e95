"""Other libraries, called directly. They need the `bench` extra."""
