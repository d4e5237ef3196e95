"""A live view of a replay, which reuses the report's figures."""
