"""What the commands that read a crawl ask of its store. Nothing here writes."""
