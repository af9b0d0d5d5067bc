from crawlproject.parse.batches import in_batches as in_batches
