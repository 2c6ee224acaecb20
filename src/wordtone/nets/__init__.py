"""Every network and loss, defined once, in PyTorch."""
