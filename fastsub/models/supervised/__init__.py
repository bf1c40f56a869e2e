"""What the models that learn from labels share."""
