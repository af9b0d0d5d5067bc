"""What lets a saved page's scripts run from disk: the runtime, its table of URLs, and twins of files."""
