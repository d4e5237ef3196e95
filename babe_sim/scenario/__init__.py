"""What is to be replayed: the data, its settings, and the pools that its series form."""
