"""The other forecasters. Each module has `replay(task)`, and needs the `bench` extra."""
