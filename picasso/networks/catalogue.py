"""Outside speaker networks that can be asked for by name, and their download."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from picasso.errors import PicassoError, SettingError


@dataclass(frozen=True)
class Published:
    """One file on the Hugging Face hub, pinned to its content."""

    file: str
    megabytes: int
    sha256: str
    credit: str
    repository: str = "csukuangfj/speaker-embedding-models"
    revision: str = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"

    def download(self) -> Path:
        """Into the hub's own cache, unless it is there. `HF_ENDPOINT` names another hub."""
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(self.repository, self.file, revision=self.revision))
        except Exception as error:  # The errors of the hub's client and of its transports share no base.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise PicassoError(
                f"{self.file}: cannot be downloaded from {self.repository}: {cause}; "
                "try again, or download it yourself and give its path",
                code="download-failed",
                settings=["embedder"],
            ) from error
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != self.sha256:
            path.resolve().unlink()
            path.unlink(missing_ok=True)
            raise PicassoError(
                f"{self.file}: its SHA-256 is {found}, and not {self.sha256}, so it was deleted; try again",
                code="download-failed",
            )
        return path


NETWORKS = {
    "campplus": Published(
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        28,
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
        "CAM++ of 3D-Speaker, Wang, Zheng, Chen, Cheng and Chen, 2023; Apache-2.0",
    ),
    "resnet34": Published(
        "wespeaker_en_voxceleb_resnet34_LM.onnx",
        27,
        "e9848563da86f263117134dfd7ad63c92355b37de492b55e325400c9d9c39012",
        "ResNet34 of WeSpeaker, trained on VoxCeleb; CC BY 4.0",
    ),
}


def find_network(name_or_file: str | Path) -> Published | Path:
    """A file that exists, or else the catalogue's entry of that name."""
    path = Path(name_or_file)
    if path.is_file():
        return path
    if published := NETWORKS.get(str(name_or_file).lower().replace("cam++", "campplus")):
        return published
    raise SettingError(
        f"{name_or_file}: is no file, and no network's name; give an ONNX file, or {' or '.join(NETWORKS)}",
        settings=["embedder"],
    )
