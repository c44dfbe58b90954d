"""What the kernels are made of: their decorator, vectors and matrix products."""
