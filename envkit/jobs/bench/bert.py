"""Build a text classifier from transformers: pretrained for real text, and random for generated tokens."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator

import torch
import transformers

from . import data
from .refusal import Refusal

CLASSES, SEQUENCES = 2, 4096
# BertConfig's defaults are bert-base; only the vocabulary sets its two models apart.
_VOCABULARIES = {"bert-base-cased": 28996, "bert-base-uncased": 30522}
_BUILT_IN = {owner + name: size for name, size in _VOCABULARIES.items() for owner in ("", "google-bert/")}


class _Tokenise:
    """Collates rows of text into a batch of tokens. It is a class so that spawned workers can unpickle it."""

    def __init__(self, tokenizer: Any, length: int) -> None:
        self.tokenizer, self.length = tokenizer, length

    def __call__(self, rows: list[tuple[str, int]]) -> tuple[Any, Any]:
        texts, labels = zip(*rows)
        # Padding to one length makes every step the same work.
        tokens = self.tokenizer(
            list(texts), padding="max_length", truncation=True, max_length=self.length, return_tensors="pt"
        )
        return dict(tokens), torch.tensor(labels)


def build(request: dict[str, Any]) -> data.Workload:
    """Return the model and the data that the request names."""
    name, source, length = request["model"], request["data"], request["settings"]["seq_length"]
    classifier = transformers.AutoModelForSequenceClassification
    config = _config(name, length)
    examples: Any
    if source["kind"] == "synthetic":
        rows = torch.randint(config.vocab_size, (64, length))
        inputs = [{"input_ids": row, "attention_mask": torch.ones_like(row)} for row in rows]
        examples, collate = data.Generated(inputs, CLASSES, SEQUENCES), None
        config.num_labels = CLASSES
        with _loading(name):
            model = classifier.from_config(config, trust_remote_code=False)
    else:
        if source["kind"] == "rows":
            examples = data.from_rows(source["rows"], str)
        else:
            examples = data.from_library(source["location"], ("text", "sentence", "review", "content"), str)
        config.num_labels = examples.classes
        collate = _Tokenise(_tokenizer(name), length)
        with _loading(name):
            model = classifier.from_pretrained(
                name, config=config, ignore_mismatched_sizes=True, trust_remote_code=False
            )
    # transformers keeps the type in which a checkpoint was saved.
    model.float()
    return data.Workload(model, lambda tokens: model(**tokens).logits, examples, collate)


def _config(name: str, length: int) -> Any:
    """Return the model's configuration, or refuse a sequence length that it has no positions for."""
    if name in _BUILT_IN:
        config = transformers.BertConfig(vocab_size=_BUILT_IN[name])
    else:
        with _loading(name):
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    longest = getattr(config, "max_position_embeddings", None) or length
    if "roberta" in config.model_type:
        longest -= config.pad_token_id + 1  # it numbers positions from after the padding token
    if length > longest > 0:
        raise Refusal(
            "input",
            f"--seq-length {length} is too long for this model",
            f"It has positions for {longest} tokens.",
            f"Pass --seq-length {longest} or less.",
        )
    if getattr(config, "pad_token_id", None) is None:  # decoders such as GPT-2 have none
        config.pad_token_id = getattr(config, "eos_token_id", None)
    return config


def _tokenizer(name: str) -> Any:
    with _loading(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        # For a folder without tokenizer files, transformers 5 makes one that reads every word as unknown.
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise ValueError("it has no tokenizer files")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Turn transformers' failure to load a model's files into a Refusal."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise Refusal(
            "fetch",
            f"transformers cannot load {name}",
            str(error),
            "Check the name and the network, or pass a folder with the model and its tokenizer.",
        ) from error
