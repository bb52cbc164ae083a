import weakref


def wrap_tensor(descriptor):
    return descriptor()


def unwrap_tensor(tensor):
    """Only an address: it does not keep the tensor alive."""
    assert tensor.is_contiguous(), "tensors must be contiguous"
    return weakref.ref(tensor)
