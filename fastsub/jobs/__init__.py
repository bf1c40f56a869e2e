"""Whole files in and out: one route, with its steps, its writers and its folders of shards."""
