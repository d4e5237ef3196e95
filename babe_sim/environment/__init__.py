"""The world that agents live in: its clock, its sales and drivers, and what may happen to them."""
