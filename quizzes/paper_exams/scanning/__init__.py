"""Turn scanned pages into answers. Only workers import this package, because it loads imaging libraries."""
