"""Measures batches through the command line.

python benchmarks/batches.py SCRATCH STEP... [--notes FOLDER]

  scale     peak memory and time at 1,000 and 10,000 short notes, and Prefect beside a plain loop
  kills     SIGKILL at ten random moments, then a comparison with an unbroken run
  queue     the review page on the 10,000 notes that `scale` left
  overhead  Prefect beside a plain loop, on 1,000 of the notes from --notes
  cost      visit notes from --notes, with one worker and two
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from notecoder.common.defaults import default_home
from support.batches import output_of, report_of, short_notes, write_notes
from support.review import chromium, page_at, reviewing

COMMAND = Path(sys.executable).with_name("notecoder")
#: The same notes and Bundles, with no Prefect, records, tables or report.
PLAIN_LOOP = """
import json, pathlib, sys
from notecoder import Coder
coder, out = Coder(), pathlib.Path(sys.argv[2])
out.mkdir()
for note in map(json.loads, open(sys.argv[1])):
    coded = coder.code(note["text"], note_id=note["id"])
    (out / f"{note['id']}.json").write_text(coded.bundle_json)
"""
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def measured(*command):
    """Seconds, and the peak of the resident megabytes of all its processes."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), **QUIET)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.25)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak / 1e6


def code(notes, out, *options):
    shutil.rmtree(out, ignore_errors=True)
    return measured(COMMAND, "code", notes, "-o", out, *options)


def against_a_plain_loop(notes, scratch):
    shutil.rmtree(scratch / "plain", ignore_errors=True)
    plain, _ = measured(sys.executable, "-c", PLAIN_LOOP, notes, scratch / "plain")
    seconds, megabytes = code(notes, scratch / "out")
    print(f"plain loop {plain:.1f} s, flow {seconds:.1f} s: {seconds / plain - 1:+.1%}", flush=True)
    print(report_of(scratch / "out")["seconds"], flush=True)
    return seconds, megabytes


def scale(scratch, _):
    small = against_a_plain_loop(write_notes(scratch / "small.jsonl", short_notes(1000)), scratch)
    large = code(write_notes(scratch / "large.jsonl", short_notes(10_000)), scratch / "out")
    for name, few, many in zip(("seconds", "megabytes"), small, large, strict=True):
        print(f"{name}: {few:.0f} at 1,000 and {many:.0f} at 10,000: {many / few:.2f} times")
    again, _ = measured(COMMAND, "code", scratch / "large.jsonl", "-o", scratch / "out")
    print(f"10,000 unchanged: {again:.0f} s", report_of(scratch / "out")["seconds"])


def kills(scratch, _):
    notes, out = write_notes(scratch / "notes.jsonl", short_notes(400)), scratch / "broken"
    command = [COMMAND, "code", notes, "-o", out, "--ndjson", "--parquet"]
    code(notes, scratch / "whole", *command[-2:])
    shutil.rmtree(out, ignore_errors=True)
    moments = random.Random(1)

    def finished():
        return len(list(out.glob("records/*.json")))

    for _ in range(10):
        process = subprocess.Popen(command, **QUIET)
        # Counted in notes, or most moments would fall before the first of them.
        goal = finished() + moments.randint(1, 30)
        while finished() < goal and process.poll() is None:
            time.sleep(0.02)
        time.sleep(moments.uniform(0, 0.2))
        os.kill(process.pid, signal.SIGKILL)
        print(f"exit {process.wait()}, with {finished()} finished", flush=True)
    measured(*command)
    print("the same output:", output_of(out) == output_of(scratch / "whole"))


def queue(scratch, _):
    shutil.rmtree(scratch / "out/review", ignore_errors=True)
    with chromium() as browser:
        for start in ("first", "second"):
            started = time.perf_counter()
            with reviewing(default_home(), scratch / "out", "--audit", 1) as link:
                ready = time.perf_counter()
                with page_at(browser, link) as page:
                    opened, shown = time.perf_counter() - ready, page.text_content("#progress")
            print(f"{start} start {ready - started:.1f} s, then the page {opened:.2f} s: {shown}")


def visit_notes(folder, count):
    texts = [file.read_text() for file in sorted(folder.glob("*.txt"))]
    return [{"id": f"n{n}", "text": texts[n % len(texts)]} for n in range(count)]


def overhead(scratch, folder):
    against_a_plain_loop(write_notes(scratch / "visits.jsonl", visit_notes(folder, 1000)), scratch)


def cost(scratch, folder):
    rows = visit_notes(folder, 174)
    notes, out = write_notes(scratch / "visits.jsonl", rows), scratch / "out"
    for workers in (1, 2):
        seconds, megabytes = code(notes, out, "--workers", workers, "--ndjson", "--parquet")
        steps = report_of(out)["seconds"]
        each = (steps["total"] - steps["start"]) / len(rows)
        print(f"{workers} workers: {seconds:.0f} s, {each:.3f} s a note, {megabytes:.0f} MB", steps)
    for part in sorted(out.glob("[!.]*")):
        size = sum(file.stat().st_size for file in [part, *part.rglob("*")] if file.is_file())
        print(f"{part.name}: {size / len(rows) / 1e3:.1f} kB a note")


def main():
    steps = {step.__name__: step for step in (scale, kills, queue, overhead, cost)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("steps", nargs="+", choices=steps)
    parser.add_argument("--notes", type=Path)
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    for name in arguments.steps:
        steps[name](arguments.scratch, arguments.notes)


if __name__ == "__main__":
    main()
