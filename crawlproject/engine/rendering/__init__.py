"""Which pages go to the browser, how the crawl answers its requests, and what its findings change."""
