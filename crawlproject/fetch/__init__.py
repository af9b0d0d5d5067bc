"""Getting responses: the HTTP client, its address guard, the browser and the cluster."""
