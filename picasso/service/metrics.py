"""Prometheus metrics. With several workers, a scrape of any one gives the sums over all."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

# prometheus-client reads this when it is imported, and then keeps each worker's counts in that folder.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._own = own = CollectorRegistry()
        self.requests = Counter("picasso_requests", "Requests.", ["method", "route", "status"], registry=own)
        self.seconds = Histogram(
            "picasso_request_seconds", "The time to answer.", ["route"], buckets=_SECONDS, registry=own
        )
        self.decisions = Counter("picasso_decisions", "Presentations.", ["decision", "reason"], registry=own)
        self.takes = Counter("picasso_takes", "Enrolments' takes.", ["state", "reason"], registry=own)
        self.streams = Counter("picasso_streams", "Ended streams.", ["protocol", "outcome"], registry=own)

    def text(self, open_sessions: int) -> bytes:
        counts = MultiProcessCollector(None) if FOLDER_VARIABLE in os.environ else self._own
        gauge = GaugeMetricFamily("picasso_open_sessions", "Open attempts and enrolments.", open_sessions)
        return generate_latest(_Families([*counts.collect(), gauge]))


class _Families(list):
    def collect(self) -> list:
        return self
