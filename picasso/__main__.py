"""`python -m picasso`."""

from picasso.cli import main

main()
