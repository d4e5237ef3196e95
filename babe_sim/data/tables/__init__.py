"""Files and DataFrames as tables of cells, and the numbers, dates and headings in them."""
