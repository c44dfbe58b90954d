"""Trial lists to scores, and the cache in which long work keeps its stages."""
