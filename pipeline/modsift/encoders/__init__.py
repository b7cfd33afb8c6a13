"""Pretrained encoders: the hub, their conversion from torch, and scoring with them as ONNX."""
