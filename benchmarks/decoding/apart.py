"""Runs a function in a process of its own, under caps. Linux only."""

import ctypes
import gc
import multiprocessing
import time
from pathlib import Path


class GaveUpError(Exception):
    pass


def resident(process="self"):
    """Megabytes, mapped files included."""
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6


def in_use():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return resident()


def apart(action, seconds, gigabytes):
    ours, theirs = multiprocessing.Pipe()

    def run():
        try:
            theirs.send(action())
        except Exception as error:
            theirs.send(GaveUpError(f"{type(error).__name__}: {error}".splitlines()[0][:90]))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    theirs.close()
    end = time.monotonic() + seconds
    try:
        while not ours.poll(0.2):
            if time.monotonic() > end:
                raise GaveUpError(f"over {seconds} s")
            if resident(process.pid) > gigabytes * 1000:
                raise GaveUpError(f"over {gigabytes} GB")
        result = ours.recv()
    except EOFError:
        raise GaveUpError("crashed") from None
    finally:
        process.kill()
        process.join()
    if isinstance(result, GaveUpError):
        raise result
    return result
