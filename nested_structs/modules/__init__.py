"""The layers of the models: tensors in, tensors out."""
