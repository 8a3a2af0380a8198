"""What the scripts that use the Transformers Trainer share."""

import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments


def tiny_trainer(kind=Trainer, **arguments):
    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0))
    model.register_forward_hook(lambda *_: time.sleep(0.1))
    data = [{"input_ids": torch.arange(8), "labels": torch.arange(8)}] * 64
    return kind(model, TrainingArguments("/checkpoints", logging_steps=5, **arguments), train_dataset=data)
