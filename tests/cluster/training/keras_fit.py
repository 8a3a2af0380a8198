"""A Keras fit of 500 epochs of 10 steps, which outlasts any test."""

import time

import keras
import numpy as np

points = np.random.default_rng(0).standard_normal((80, 4))
targets = points.sum(axis=1) + 3
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.001), "mse")
callbacks = [
    keras.callbacks.ModelCheckpoint("/checkpoints/epoch-{epoch}.keras"),
    keras.callbacks.LambdaCallback(on_train_batch_begin=lambda batch, logs: time.sleep(0.1)),
]
model.fit(points, targets, batch_size=8, epochs=500, validation_data=(points, targets), callbacks=callbacks)
