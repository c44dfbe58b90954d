"""The synthetic takes, which are installed with Picasso for the demo of its service."""
