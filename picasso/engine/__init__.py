"""One enrolment, one judgement and one update. It knows no store and no clock."""
