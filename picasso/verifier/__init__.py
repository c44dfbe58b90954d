"""The object that applications hold, and the world model that it runs on."""

from picasso.verifier.attempt import Attempt
from picasso.verifier.enrolment import Enrolment
from picasso.verifier.judging import Digit, Result
from picasso.verifier.model import Calibration, WorldModel
from picasso.verifier.prompts import PromptedEnrolment
from picasso.verifier.updates import Update
from picasso.verifier.verifier import ClientInfo, Verifier

__all__ = [
    "Attempt",
    "Calibration",
    "ClientInfo",
    "Digit",
    "Enrolment",
    "PromptedEnrolment",
    "Result",
    "Update",
    "Verifier",
    "WorldModel",
]
