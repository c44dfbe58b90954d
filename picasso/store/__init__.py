"""Clients and their history on disk. Voiceprints, models, fingerprints and sessions are opaque bytes here."""

from picasso.store.access import Key, Session
from picasso.store.events import Entry
from picasso.store.exchange import read_export, write_export
from picasso.store.records import Bundle, ClientRecord, ClientSummary, Fingerprint
from picasso.store.sealing import MasterKey
from picasso.store.store import Location, Store
from picasso.store.tallies import Tally
from picasso.store.transaction import Transaction

__all__ = [
    "Bundle",
    "ClientRecord",
    "ClientSummary",
    "Entry",
    "Fingerprint",
    "Key",
    "Location",
    "MasterKey",
    "Session",
    "Store",
    "Tally",
    "Transaction",
    "read_export",
    "write_export",
]
