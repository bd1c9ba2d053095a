import struct


def write_mnist(root):
    """Three images of one pixel, 10, 20 and 30, with the labels 1, 2 and 3, in both splits."""
    folder = root / "MNIST/raw"
    folder.mkdir(parents=True)
    for split in ("train", "t10k"):
        (folder / f"{split}-images-idx3-ubyte").write_bytes(struct.pack(">4i3B", 2051, 3, 1, 1, 10, 20, 30))
        (folder / f"{split}-labels-idx1-ubyte").write_bytes(struct.pack(">2i3B", 2049, 3, 1, 2, 3))
