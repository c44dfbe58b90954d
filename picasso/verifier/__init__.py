"""The object that applications hold, and the world model that it runs on."""

from picasso.verifier.attempt import Attempt
from picasso.verifier.enrolment import Enrolment
from picasso.verifier.judging import Result
from picasso.verifier.model import WorldModel
from picasso.verifier.verifier import ClientInfo, Verifier

__all__ = ["Attempt", "ClientInfo", "Enrolment", "Result", "Verifier", "WorldModel"]
