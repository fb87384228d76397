"""Threads, ranks, devices, batching, progress bars, and ONNX Runtime."""
