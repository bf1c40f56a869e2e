"""Typed views onto the C core. Callers check their arguments; these modules trust them."""
