"""What surrounds the tabs: the start page, the bar above the image, and the lines below them."""
