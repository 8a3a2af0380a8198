"""A Trainer that prints neither a bar nor its logs, and outlasts any test."""

from tiny_trainer import tiny_trainer
from transformers import PrinterCallback

trainer = tiny_trainer(max_steps=5000, disable_tqdm=True, save_strategy="no")
trainer.remove_callback(PrinterCallback)
trainer.train()
