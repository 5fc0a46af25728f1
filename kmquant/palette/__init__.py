"""From a picture's colour statistics to a palette."""
