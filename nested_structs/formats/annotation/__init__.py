"""The formats of annotation tools: brat, doccano, Label Studio and Prodigy."""
