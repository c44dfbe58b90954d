"""The object that applications hold."""

from picasso.engine.enrolling import EnrolmentStep
from picasso.engine.rating import Enrolment, PromptedEnrolment
from picasso.engine.result import Digit, Result
from picasso.engine.updates import Update
from picasso.guard.attempt import Attempt
from picasso.guard.clients import ClientInfo
from picasso.guard.events import Event
from picasso.guard.limits import Limits
from picasso.guard.policy import Policy
from picasso.guard.sessions import AttemptInfo, Ticket, for_caller
from picasso.store import Key
from picasso.verifier.verifier import Verifier

__all__ = [
    "Attempt",
    "AttemptInfo",
    "ClientInfo",
    "Digit",
    "Enrolment",
    "EnrolmentStep",
    "Event",
    "Key",
    "Limits",
    "Policy",
    "PromptedEnrolment",
    "Result",
    "Ticket",
    "Update",
    "Verifier",
    "for_caller",
]
