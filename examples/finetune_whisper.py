"""Fine-tune Whisper on the transmissions whose text was corrected or supplied, and score it on the test split."""

import argparse
import csv
from pathlib import Path

import numpy as np
import torch
from datasets import Dataset, load_dataset
from torch import Tensor
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from examples.clips import SAMPLE_RATE, samples_of
from examples.training import DEVICE, fit
from v2tatc_data import wer
from v2tatc_data.quality.wer.scores import WerResult
from v2tatc_data.recipe.transcription import Transcription
from v2tatc_data.voice.whisper.recogniser import load_recogniser

TEST_SNR_DB = {"clean": None, "10 dB": 10.0, "0 dB": 0.0}
WINDOW = 30 * SAMPLE_RATE
IGNORED = -100  # the label that transformers leaves out of the loss


def trusted(dataset: str, split: str) -> Dataset:
    """Recognised text would only teach the model its own mistakes."""
    rows = load_dataset(dataset, "transmissions", split=split).filter(
        lambda source, language, text: source in ("corrected", "supplied") and language == "en" and bool(text),
        input_columns=["text_source", "language", "text"],
    )
    if not len(rows):
        raise SystemExit(f"{dataset} has no corrected or supplied English text in {split}. See build --corrections.")
    return rows


def with_noise(samples: np.ndarray, snr_db: float | None, random: np.random.Generator) -> np.ndarray:
    if snr_db is None:
        return samples
    return samples + random.standard_normal(len(samples), np.float32) * float(samples.std() * 10 ** (-snr_db / 20))


def train(rows: Dataset, model_name: str, out: Path, steps: int, batch: int, rate: float) -> None:
    processor = WhisperProcessor.from_pretrained(model_name, language="en", task="transcribe")
    model = WhisperForConditionalGeneration.from_pretrained(model_name, dtype=torch.float32).to(DEVICE)
    random = np.random.default_rng(0)

    def loss_of(numbers: Tensor) -> Tensor:
        chosen = rows[numbers.tolist()]
        clips = [with_noise(samples_of(each), random.uniform(0, 40), random)[:WINDOW] for each in chosen["audio"]]
        audio = processor(audio=clips, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        text = processor.tokenizer([f" {each}" for each in chosen["text"]], padding=True, return_tensors="pt")
        labels = text.input_ids.masked_fill(text.attention_mask == 0, IGNORED)[:, 1:]  # the model adds the first
        return model(input_features=audio.input_features.to(DEVICE), labels=labels.to(DEVICE)).loss

    fit("whisper", model, loss_of, len(rows), steps=steps, batch=batch, rate=rate)
    model.save_pretrained(out)
    processor.save_pretrained(out)


def write_table(path: Path, rows: Dataset, texts: list[str]) -> Path:
    """With `recording` in the table, `wer` resamples its intervals by recording."""
    with path.open("w", encoding="utf-8", newline="") as file:
        body = zip(rows["id"], rows["recording"], texts, strict=True)
        csv.writer(file).writerows([("id", "recording", "text"), *body])
    return path


def transcribe(rows: Dataset, model_name: str, folder: Path) -> dict[str, Path]:
    """A table for each level of noise. Both models read each clip alone, as a build has a fine-tune do."""
    recogniser = load_recogniser(Transcription(model=model_name, pack=False), torch.get_num_threads())
    folder.mkdir(parents=True, exist_ok=True)
    tables = {}
    for level, snr_db in TEST_SNR_DB.items():
        random = np.random.default_rng(0)
        clips = [with_noise(samples_of(audio), snr_db, random)[:WINDOW] for audio in rows["audio"]]
        texts = [transcript.text for transcript in recogniser.transcribe(clips, "en")]
        tables[level] = write_table(folder / f"{level}.csv", rows, texts)
    return tables


def finetune(dataset: str, out: Path, model: str, steps: int, batch: int, rate: float) -> dict[str, WerResult]:
    torch.manual_seed(0)
    training, test = trusted(dataset, "train"), trusted(dataset, "test")
    train(training, model, out / "model", steps, batch, rate)
    reference = write_table(out / "reference.csv", test, list(test["text"]))
    stock, tuned = transcribe(test, model, out / "stock"), transcribe(test, str(out / "model"), out / "tuned")
    results = {level: wer(reference, tuned[level], against=stock[level]) for level in TEST_SNR_DB}
    print(f"WER on {len(test)} transmissions of {len(set(test['recording']))} recordings")
    for level, result in results.items():
        before, after = result.comparison.scores.estimate("wer"), result.estimate("wer")
        print(f"  {level:>5}: stock {before:.1%}, tuned {after:.1%}")
    print(f"Use it: v2tatc build CAPTURE OUT --model {out / 'model'}")
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="a folder or a Hub repository")
    parser.add_argument("--out", type=Path, default=Path("out/whisper"))
    parser.add_argument("--model", default="openai/whisper-small", help="a multilingual Whisper checkpoint")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--rate", type=float, default=1e-5, help="the learning rate")
    finetune(**vars(parser.parse_args()))
