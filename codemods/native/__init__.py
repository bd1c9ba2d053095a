"""C++ and CUDA extensions, and how they are built."""
