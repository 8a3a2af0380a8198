"""Teaches a tiny GPT-2 to count, with the Hugging Face Trainer. It is built from a config, so nothing is downloaded."""

import argparse
import os
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

VOCABULARY, LENGTH = 64, 8


def counting_from(first: int) -> dict[str, torch.Tensor]:
    tokens = (first + torch.arange(LENGTH)) % VOCABULARY
    return {"input_ids": tokens, "labels": tokens}


def train(steps: int, save_every: int, pause: float) -> None:
    config = GPT2Config(vocab_size=VOCABULARY, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
    model = GPT2LMHeadModel(config)
    model.register_forward_hook(lambda *_: time.sleep(pause))
    arguments = TrainingArguments(
        output_dir=os.environ.get("TRAINING_CHECKPOINT_DIR", "."),
        max_steps=steps,
        save_steps=save_every,
        logging_steps=10,
        learning_rate=0.01,
    )
    trainer = Trainer(model, arguments, train_dataset=[counting_from(first) for first in range(VOCABULARY)])
    trainer.train(resume_from_checkpoint=os.environ.get("TRAINING_RESUME_FROM") or None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--save-every", type=int, default=50)
    parser.add_argument("--pause", type=float, default=0.1, help="seconds added to each step, to leave time to watch")
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
