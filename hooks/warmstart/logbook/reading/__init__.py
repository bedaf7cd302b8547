"""Finding fields and decisions in the shapes in which people write them."""
