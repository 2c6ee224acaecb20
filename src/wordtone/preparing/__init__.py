"""From a folder of pictures and captions to a set that training reads."""
