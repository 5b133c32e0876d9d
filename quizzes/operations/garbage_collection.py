import gc


def tune_garbage_collector() -> None:
    """Freeze the existing objects and raise the thresholds. Call after a long-lived process's imports.

    By default Python collects cycles after every 700 allocations, which takes an eighth of a regrade's
    time.
    """
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
