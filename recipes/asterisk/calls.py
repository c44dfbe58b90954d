"""Places SIP calls from baresip, through a real Asterisk, to `picasso serve`. Everything is on loopback."""

import argparse
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from picasso import Verifier
from picasso.audio import RATE, load
from tests.serving import Served, free_port, listens, wait_for

ROOT = Path(__file__).parents[2]
# The call, its extension, the take that is said, and the decision that it must get.
CALLS = [
    ("the documented dialplan, the client", "login", "client-4", "accept"),
    ("the documented dialplan, an impostor", "login", "impostor-1", "reject"),
    ("`Dial` with `c(slin)`", "linear", "client-4", "accept"),
    ("`Dial` without it", "coded", "client-4", "wrong-codec"),
    ("a line that sends nothing for 4 s", "quiet", "client-4", "accept"),
]
MORE_DIALPLAN = """
[calls]
exten => login,1,Goto(voice-login,s,1)
exten => _[lcq].,1,Answer()
 same => n,Set(STARTED=${CURL(http://127.0.0.1:8080/start?account=12)})
 same => n,Set(TOKEN=${CUT(STARTED,/,2)})
 same => n,Goto(ways,${EXTEN},1)
[ways]
exten => linear,1,Dial(AudioSocket/127.0.0.1:9092/${TOKEN}/c(slin))
exten => coded,1,Dial(AudioSocket/127.0.0.1:9092/${TOKEN})
exten => quiet,1,AudioSocket(${TOKEN},127.0.0.1:9092)
[hesitant]
exten => s,1,Answer()
 same => n,Wait(4)
 same => n,Playback(client-4)
[verified]
exten => s,1,Hangup()
"""
SIP = """
[udp]
type=transport
bind=127.0.0.1:{port}
[caller]
type=endpoint
context=calls
media_address=127.0.0.1
bind_rtp_to_media_address=yes
allow=!all,ulaw
"""
TELEPHONE = """
module_path /usr/lib/baresip/modules
module g711.so
module aufile.so
module cons.so
module_app account.so
module_app menu.so
net_interface 127.0.0.1
sip_listen 127.0.0.1:0
cons_listen 127.0.0.1:{keypad}
audio_source aufile,{folder}/speech.wav
"""


@contextmanager
def running(command, log, **options):
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options) as process,
    ):
        try:
            yield
        finally:
            process.terminate()


def speech(take, before):
    samples = np.pad(load(ROOT / f"demo/takes/{take}.flac").samples, (before * RATE, 20 * RATE))
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


def configure(folder, modules, sip_port, application_port, audiosocket_port):
    documented = re.search(r"\[voice-login\][^`]*", (ROOT / "docs/live.md").read_text())[0]
    dialplan = (documented + MORE_DIALPLAN).replace(":8080", f":{application_port}")
    places = "astetcdir", "astvarlibdir", "astdbdir", "astdatadir", "astspooldir", "astrundir", "astlogdir"
    files = {
        "asterisk": f"[directories]\nastmoddir={modules}\n"
        + "".join(f"{each}={folder}\n" for each in places),
        "modules": "[modules]\nautoload=yes\n",
        "stasis": "",
        "pjsip": SIP.format(port=sip_port),
        "extensions": dialplan.replace(":9092", f":{audiosocket_port}"),
    }
    for name, text in files.items():
        (folder / f"{name}.conf").write_text(text)
    (folder / "sounds").mkdir()
    sounds = {"agent-user": np.zeros(800), "vm-password": np.zeros(800), "client-4": speech("client-4", 0)}
    for name, samples in sounds.items():
        soundfile.write(folder / f"sounds/{name}.ulaw", samples, RATE, "ULAW", format="RAW")


@contextmanager
def telephone(folder, address, take, keys):
    """A call that keys in an account number, if it has one, and then says the take."""
    folder.mkdir()
    soundfile.write(folder / "speech.wav", speech(take, 9 if keys else 2), RATE, "PCM_16")
    (folder / "config").write_text(TELEPHONE.format(keypad=(keypad := free_port()), folder=folder))
    (folder / "accounts").write_text("<sip:caller@127.0.0.1>;regint=0\n")
    with running(["stdbuf", "-oL", "baresip", "-f", folder, "-e", f"/dial {address}"], log := folder / "log"):
        wait_for(lambda: "established" in log.read_text(errors="replace"), 20)
        with socket.socket(type=socket.SOCK_DGRAM) as line:
            for key in keys:
                time.sleep(0.6)
                line.sendto(key.encode(), ("127.0.0.1", keypad))
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asterisk", default="asterisk", help="the program")
    parser.add_argument("--modules", default="/usr/lib/asterisk/modules", help="its modules' folder")
    options, wrong = parser.parse_args(), 0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        sip_port, application_port, audiosocket_port = (free_port() for _ in range(3))
        verifier = stack.enter_context(Verifier.open(store := folder / "clients.db"))
        variables = {"PICASSO_APP_KEY": verifier.keys.create("switch", "app")}
        served = stack.enter_context(Served("--store", store, "--audiosocket-port", audiosocket_port))
        application = [
            sys.executable,
            "-m",
            "uvicorn",
            "demo.telephone:asterisk",
            f"--port={application_port}",
        ]
        variables = os.environ | variables | {"PICASSO_URL": served.url}
        stack.enter_context(running(application, folder / "application.log", env=variables, cwd=ROOT))
        configure(folder, options.modules, sip_port, application_port, audiosocket_port)
        log = folder / "asterisk.log"
        stack.enter_context(running([options.asterisk, "-fnvvv", "-C", folder / "asterisk.conf"], log))
        try:
            wait_for(lambda: "Asterisk Ready" in log.read_text() and listens(application_port), 60)
            print("| call | outcome | let in by the dialplan |\n|---|---|---|")
            for label, extension, take, expected in CALLS:
                if verifier.clients():  # so that no take is a replay
                    verifier.delete("12")
                verifier.enroll("12", [ROOT / f"demo/takes/client-{number}.flac" for number in (1, 2, 3)])
                ended, verified = served.log.count("stream audio"), log.read_text().count("@verified:")
                with ExitStack() as call:
                    if extension == "quiet":
                        order = "Channel: Local/s@hesitant/n\nContext: calls\nExtension: quiet\n"
                        (folder / "call").write_text(order)
                        (folder / "call").rename(folder / "outgoing/call")
                    else:
                        address, keys = (
                            f"sip:{extension}@127.0.0.1:{sip_port}",
                            "12#" * (extension == "login"),
                        )
                        call.enter_context(telephone(folder / f"{extension}-{take}", address, take, keys))
                    wait_for(lambda ended=ended: served.log.count("stream audio") > ended, 30)
                    time.sleep(2)
                stream = re.findall(r"stream audiosocket ([\w-]+)", served.log)[-1]
                outcome = verifier.history("12")[-1].decision if stream == "answered" else stream
                let_in = log.read_text().count("@verified:") > verified
                wrong += outcome != expected or let_in != (extension == "login" and expected == "accept")
                print(f"| {label} | `{outcome}` | {('no', 'yes')[let_in] if extension == 'login' else ''} |")
        except AssertionError:
            print(
                served.log[-1000:],
                *(
                    each.read_text(errors="replace").replace("\n\n", "")[-3000:]
                    for each in [*sorted(folder.glob("*/log"), key=os.path.getmtime)[-1:], log]
                ),
                file=sys.stderr,
            )
            raise
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
