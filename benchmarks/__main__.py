"""The benchmarks behind docs/performance.md, one after another: `python -m benchmarks [MODEL...]`."""

import os
import subprocess
import sys
import tempfile

MODELS = ("openai/whisper-small", "openai/whisper-large-v3-turbo")


def run(name: str, *arguments: str) -> None:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


if os.environ.get("V2TATC_FIELD_DATA") and os.environ.get("V2TATC_REFERENCE_DATA"):
    for model in sys.argv[1:] or MODELS:
        run("transcription", "--model", model)
else:
    print("Skipping transcription: it needs real audio, in V2TATC_FIELD_DATA and V2TATC_REFERENCE_DATA.")
with tempfile.TemporaryDirectory() as folder:
    run("scale", "--folder", folder)
    run("tracks", "scale")
    run("commands", "--folder", folder)
