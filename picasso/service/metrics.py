"""Prometheus metrics. With several workers, a scrape of any one gives the sums over all."""

import os
import threading

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from picasso.verifier import Result

# prometheus-client reads this when it is imported, and then keeps each worker's counts in that folder.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_RATIOS = (-20, -12, -8, -6, -4, -2, 0, 2, 4, 6, 8, 12, 20)
MAX_LINES = 20  # that get a label of their own in one worker


class Metrics:
    def __init__(self) -> None:
        self._own = own = CollectorRegistry()
        self.requests = Counter("picasso_requests", "Requests.", ["method", "route", "status"], registry=own)
        self.seconds = Histogram(
            "picasso_request_seconds", "The time to answer.", ["route"], buckets=_SECONDS, registry=own
        )
        self._decisions = Counter("picasso_decisions", "Presentations.", ["decision", "reason"], registry=own)
        self.takes = Counter("picasso_takes", "Enrolments' takes.", ["state", "reason"], registry=own)
        self.streams = Counter("picasso_streams", "Ended streams.", ["protocol", "outcome"], registry=own)
        self._ratios = Histogram(
            "picasso_llr", "The ratios of decided attempts.", ["line"], buckets=_RATIOS, registry=own
        )
        self._lines, self._lock = {""}, threading.Lock()

    def count(self, result: Result, line: str | None) -> None:
        self._decisions.labels(result.decision, result.reason).inc()
        if result.decision != "repeat" and result.llr is not None:
            with self._lock:
                if len(self._lines) <= MAX_LINES:
                    self._lines.add(line or "")
            self._ratios.labels(line or "" if (line or "") in self._lines else "other").observe(result.llr)

    def text(self, open_sessions: int) -> bytes:
        counts = MultiProcessCollector(None) if FOLDER_VARIABLE in os.environ else self._own
        gauge = GaugeMetricFamily("picasso_open_sessions", "Open attempts and enrolments.", open_sessions)
        return generate_latest(_Families([*counts.collect(), gauge]))


class _Families(list):
    def collect(self) -> list:
        return self
