"""`report`: one HTML file. Python gathers the figures, and the scripts in `page/` show them."""
