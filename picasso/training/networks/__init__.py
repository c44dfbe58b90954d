"""The second stage: the networks for kinds of sound, for phones and for voices."""
