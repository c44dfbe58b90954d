"""HTTP, streams, telephone lines and the page, over one `Verifier`. It needs the `service` extra."""
