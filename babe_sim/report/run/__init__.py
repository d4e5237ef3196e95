"""The report and the folder of a replay."""
