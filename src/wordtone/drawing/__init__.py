"""Drawing a caption with the styled StackGAN, on ONNX Runtime."""
