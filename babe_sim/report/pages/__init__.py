"""The page and the folder of each other command."""
