"""The styled StackGAN: a caption reader, two generators and their critics."""
