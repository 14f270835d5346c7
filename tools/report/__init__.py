"""A run as one self-contained HTML page. `page.write_report` is the way in."""
