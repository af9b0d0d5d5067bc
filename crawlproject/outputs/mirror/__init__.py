"""The mirror folder: its names, its files and the links between them."""
