"""The model folder, its card, its ONNX graphs and the shipped weights."""
