"""k-means on weighted N x d points. Nothing here knows of images."""
