"""What keeps a site that has gone wrong from costing the crawl its good copies."""
