"""Clients on disk. Voiceprints and world models are opaque bytes here."""

from picasso.store.exchange import read_export
from picasso.store.records import ClientRecord, ClientSummary
from picasso.store.store import Store, default_path

__all__ = ["ClientRecord", "ClientSummary", "Store", "default_path", "read_export"]
