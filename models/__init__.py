"""The world models that are installed with Picasso. README.md is their model card."""
