"""Says whether JAX, or PyTorch's builder of extensions, had to compile. It then takes steps."""

import itertools
import os
import sys
import time

started = time.time()
if sys.argv[1] == "jax":
    import jax

    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    events = []
    jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
    assert jax.jit(lambda x: x * 2 + 1)(3) == 7
    print("compiled:", "/jax/compilation_cache/cache_hits" not in events, flush=True)
else:
    from torch.utils.cpp_extension import load

    path = load("answer", [os.path.join(os.path.dirname(__file__), "answer.c")], is_python_module=False)
    print("compiled:", os.path.getmtime(path) > started, flush=True)
for step in itertools.count(1):
    print(f"step {step} loss 0.5", flush=True)
    time.sleep(0.2)
