"""The object that applications hold, and the world model that it runs on."""

from picasso.store import Key
from picasso.verifier.attempt import Attempt
from picasso.verifier.desk import ClientInfo
from picasso.verifier.enrolling import EnrolmentStep
from picasso.verifier.enrolment import Enrolment
from picasso.verifier.history import Event
from picasso.verifier.judging import Digit, Result
from picasso.verifier.limits import Limits
from picasso.verifier.model import Calibration, WorldModel
from picasso.verifier.prompts import PromptedEnrolment
from picasso.verifier.sessions import AttemptInfo, Ticket, for_caller
from picasso.verifier.updates import Update
from picasso.verifier.verifier import Verifier

__all__ = [
    "Attempt",
    "AttemptInfo",
    "Calibration",
    "ClientInfo",
    "Digit",
    "Enrolment",
    "EnrolmentStep",
    "Event",
    "Key",
    "Limits",
    "PromptedEnrolment",
    "Result",
    "Ticket",
    "Update",
    "Verifier",
    "WorldModel",
    "for_caller",
]
