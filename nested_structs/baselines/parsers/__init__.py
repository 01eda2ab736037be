"""Published systems that find labelled spans in a sequence: baselines for any task."""
