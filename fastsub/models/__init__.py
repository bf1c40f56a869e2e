"""Estimators: they check, loop over epochs and stop early, and leave the tokens to C."""
