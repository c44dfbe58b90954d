"""The numbers that decide what a voiceprint means. Each extractor stores its own."""

from dataclasses import dataclass, field
from itertools import pairwise

from picasso.errors import SettingError
from picasso.features.tones import ToneRemover
from picasso.settings import Bounded, within


@dataclass(frozen=True)
class Decoding(Bounded):
    """How frames are scored against units, and what each move between units costs."""

    # Neighbouring frames are far from independent, so their densities are far too sure as posteriors.
    posterior_scale: float = within(0.35, 0.01, 1)
    # How much of a state's prior is divided out of the network's posterior.
    prior_scale: float = within(0.7, 0, 1)
    # Speech that is not the phrase scores as garbage: the mean of this many of the network's best states.
    runners_up: int = within(12, 1, 1000)
    # The weights of entering a unit in a free loop, a pause inside a phrase, and garbage.
    gaussian_unit_weight: float = within(1e-4, 1e-20, 1)
    neural_unit_weight: float = within(0.02, 1e-20, 1)
    pause_weight: float = within(0.05, 1e-20, 1)
    garbage_weight: float = within(1e-4, 1e-20, 1)
    # The weight of jumping over a state, so that a hurried take still has a path.
    skip: float = within(0.01, 0, 1)


DECODING = Decoding()


@dataclass(frozen=True)
class Hearing(Bounded):
    """What counts as speech."""

    # Steady sounds have no pauses to stand out from.
    steady_snr_db: float = within(2.0, 0, 60)
    least_seconds: float = within(0.05, 0.01, 1)
    # In nepers from the level of speech: a frame counts as loud not at all, and in full.
    faint: float = within(-6.0, -20, -4)
    loud: float = within(-2.0, -3, 0)
    # The frames on each side of speech that a voice network hears.
    voice_margin: int = within(4, 0, 100)
    # The frames that the sound network must take for speech. A machine's thumps can pass for a faint
    # syllable, so below `noisy_db` it takes more.
    speech_frames: int = within(8, 1, 100)
    noisy_frames: int = within(20, 1, 100)
    noisy_db: float = within(10.0, 0, 60)
    # A sound is left out if the network gives it this probability in this many frames.
    sure: float = within(0.8, 0.5, 1)
    sound_frames: int = within(5, 1, 1000)
    tones: ToneRemover = field(default_factory=ToneRemover)


@dataclass(frozen=True)
class Spotting(Bounded):
    """How the phrase is found among other speech."""

    # Beside the phrase, any frame scores as if it had this similarity to the client's own sounds.
    filler: float = within(0.4, 0, 1)
    # The phrase is cut out where the speech pauses, or else where it is quietest within this many frames.
    reach: int = within(8, 1, 100)
    # A take is left whole if it has less other speech than this, or nothing this similar to the phrase.
    least_seconds: float = within(0.15, 0.01, 1000)
    promising: float = within(0.35, 0, 1)
    rival_db: float = within(10.0, 0, 100)  # other speech this far below the phrase is in the background
    fringe: int = within(4, 0, 100)  # frames cleared on each side of other speech, for its onset and decay


@dataclass(frozen=True)
class Cutting(Bounded):
    """How an answer to a prompt is cut into words."""

    # A cut may fall `slack` frames inside a word. It goes where the frames within reach are quietest.
    slack: int = within(2, 0, 100)
    quiet_reach: int = within(3, 0, 100)
    # Words were hidden if levelling finds this many times as much speech.
    hidden: float = within(1.1, 1, 100)
    # Levelling raises a stretch by at most `gain_db`, and keeps the noise `headroom_db` below the speech.
    gain_db: float = within(35.0, 0, 100)
    headroom_db: float = within(15.0, 0, 100)
    # The log ratio of a piece that cannot be the word at all, being silent or too short for it.
    hopeless: float = within(-20.0, -100, -5)


@dataclass(frozen=True)
class Enrolling(Bounded):
    """How a client's model is made from the world's."""

    relevances: dict[str, float] = field(default_factory=lambda: {"shift": 3.0})  # see `Map`
    alpha: float = within(1.0, 0.01, 100)  # the client's variances start as this many times the world's
    # Nobody else has said the password, so the cohort is made of the client's own takes, as a longer and a
    # shorter vocal tract would say them. What they gain over the world is due to the words, not the voice.
    cohort_warps: tuple[float, ...] = (0.88, 1.13)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.relevances.keys() <= {"means", "shift", "weights", "variances", "transitions"}:
            raise SettingError("a relevance is for the means, shift, weights, variances or transitions")
        if not (self.cohort_warps and all(0.5 < warp < 2 for warp in self.cohort_warps)):
            raise SettingError("a cohort needs one or more warps, from 0.5 to 2")


@dataclass(frozen=True)
class Measuring(Bounded):
    """How a take is held against a client's template."""

    # On the template's path a frame scores this many nats for a similarity of 1.
    sharpness: float = within(6.0, 2, 100)
    # The frames of a short word, and of a syllable.
    word_frames: float = within(40.0, 1, 1000)
    syllable_frames: float = within(15.0, 1, 1000)
    # What a quiet frame of the phrase counts for in `coverage`, where a loud one counts about 1.
    quiet_share: float = within(0.05, 0.001, 1)
    # The first cepstra follow the line and the effort of speaking, so `distance` leaves this many out.
    unsteady_cepstra: int = within(3, 0, 64)
    # A state that lasts longer than this share of its usual time makes up for no neighbour.
    slowest: float = within(1.3, 1, 100)
    # The most nats that one frame counts for, either way. A click can be absurdly unlikely under one model.
    frame_cap: float = within(8.0, 1, 1000)
    # Numbers of takes, at which a model's `experience` goes from 0 to 1 in even steps.
    experience_takes: tuple[float, ...] = (2.0, 3.0, 4.0, 6.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.experience_takes) < 2 or any(a >= b for a, b in pairwise(self.experience_takes)):
            raise SettingError("experience needs two or more numbers of takes, which rise")


@dataclass(frozen=True)
class Settings:
    decoding: Decoding = DECODING
    hearing: Hearing = field(default_factory=Hearing)
    spotting: Spotting = field(default_factory=Spotting)
    cutting: Cutting = field(default_factory=Cutting)
    enrolling: Enrolling = field(default_factory=Enrolling)
    measuring: Measuring = field(default_factory=Measuring)
