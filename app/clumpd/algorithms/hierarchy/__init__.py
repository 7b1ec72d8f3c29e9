"""Clustering into a tree."""
