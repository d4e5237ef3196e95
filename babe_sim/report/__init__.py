"""Result files, figures and the HTML page."""
