"""A browser without a network of its own. Its caller answers every request that a page makes."""
