"""Growth analysis: where sales grew from one period to another."""
