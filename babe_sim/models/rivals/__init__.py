"""Other libraries' forecasters, as models of a replay. Each needs the extra that has its name."""
