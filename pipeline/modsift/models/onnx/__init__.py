"""Writing networks as ONNX."""
