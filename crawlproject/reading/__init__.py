"""Where documents are read: in this process while a crawl is small, and then in a worker."""
