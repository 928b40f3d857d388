"""A rater at work: the queue of tasks, blindness, the labelling in hand, and proposals."""
