"""Other libraries' forecasters, inside the replay. Each needs an extra of its name."""
