"""Hot loops in C. `library` loads them, and each other module binds one group of them."""
