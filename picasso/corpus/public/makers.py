"""Who made each public source, on what terms, and where they keep it."""

from picasso.corpus.public.download import Archive, Repository
from picasso.corpus.public.source import Makers


def _github(repository: str, commit: str) -> tuple[Repository]:
    return (Repository(f"https://github.com/{repository}", commit),)


def _librispeech(checksums: dict[str, str], *, resource: int = 12) -> Makers:
    address = f"https://www.openslr.org/resources/{resource}"
    archives = tuple(Archive(f"{address}/{part}.tar.gz", checksum) for part, checksum in checksums.items())
    credit = "LibriSpeech, Vassil Panayotov, Guoguo Chen, Daniel Povey and Sanjeev Khudanpur, 2014"
    return Makers(credit, "CC BY 4.0", archives)


def _speech_commands(name: str, checksum: str) -> Makers:
    archive = Archive(f"https://storage.googleapis.com/download.tensorflow.org/data/{name}.tar.gz", checksum)
    return Makers("Speech Commands v0.02, Pete Warden (Google) and its contributors", "CC BY 4.0", (archive,))


WUW = Makers(
    "WUW Corpus II, Veton Këpuska",
    "CC BY-SA 4.0",
    _github("wake-up-word/wuw-corpus-ii", "edd16fe0e8c861daef05e6778016764e20b3d628"),
    narrow=True,
)
DSP_SPEECH = Makers(
    "DSPSpeech-20, Zhongyu Chen and 34 students",
    "MIT",
    _github("zhongyuchen/DSPSpeech-20", "8165959c2567190524898e8187021c8ffb19b262"),
    {"LICENSE": "LICENSE"},
)
ARABIC_COMMANDS = Makers(
    "Arabic Speech Commands Dataset, Abdulkader Ghandoura, Farouk Hjabo and Oumayma Al Dakkak, 2021",
    "CC BY 4.0",
    _github("abdulkaderghandoura/arabic-speech-commands-dataset", "72f3438212ff6cf8fbe5ae8068361840646429bd"),
)
SPEECH_COMMANDS_TEST = _speech_commands(
    "speech_commands_test_set_v0.02",
    "sha256:cc2a00c1147c2254e9be3fa0f779d8c17421dc349b86366567a8edfa9acd51df",
)
SPEECH_COMMANDS = _speech_commands(
    "speech_commands_v0.02", "sha256:af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58"
)
FSDD = Makers(
    "Free Spoken Digit Dataset, Zohar Jackson and its contributors",
    "CC BY-SA 4.0",
    _github("Jakobovski/free-spoken-digit-dataset", "26eb9aaf76e81b692f806f9140c2d2777410d7a1"),
    narrow=True,
)
AN4 = Makers(
    "AN4, Carnegie Mellon University",
    "BSD-style",
    _github("cmusphinx/an4", "b567d132f43304e70a2b2eca6077f22255311812"),
    {"LICENSE": "LICENSE", "lexicon.txt": "an4.dic"},
)
MINI_LIBRISPEECH = _librispeech({"train-clean-5": "md5:5df7d4e78065366204ca6845bb08f490"}, resource=31)
LIBRISPEECH_DEV_AND_TEST = _librispeech(
    {
        "dev-clean": "sha256:76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
        "dev-other": "sha256:12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
        "test-clean": "sha256:39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        "test-other": "sha256:d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
    }
)
LIBRISPEECH_100 = _librispeech(
    {"train-clean-100": "sha256:d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2"}
)
SPEECHOCEAN = Makers(
    "speechocean762, Junbo Zhang and others, 2021",
    "CC BY 4.0",
    _github("jimbozhang/speechocean762", "613968e3b0b789fc33936fb5eba1973176ba7d11"),
)
COMMON_VOICE = Makers(
    "Common Voice 6.1, Mozilla and its contributors, as sampled by OmniLingo",
    "CC0; do not try to find out who the speakers are",
    _github("omnilingo/rsample-100-cv-corpus-6.1-2020-12-11", "6785f863fec9770151abfe50a5e3e3787fd20ba2"),
)
ESC_10 = Makers(
    "ESC-10, Karol J. Piczak, 2015, from recordings by users of Freesound",
    "CC BY 3.0",
    _github("karolpiczak/ESC-10", "553c8f1743b9dba6b282e1323c3ca8fa76923448"),
    {"ATTRIBUTION.txt": "README.txt"},
)
DEVICES = Makers(
    "Adventure Kid (loudspeakers) and MicIRP (microphones), as gathered in Idiap's acoustic simulator",
    "CC BY 4.0 (loudspeakers), CC BY-SA 3.0 (microphones)",
    _github("idiap/acoustic-simulator", "492586d78c43ecd35c3e642a431fad123416f492"),
)
