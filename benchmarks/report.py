"""Timing, and one line per comparison."""

import subprocess
import time


def time_command(*command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return time.perf_counter() - began


def compare(what, ours_s, peer, peer_s, goal):
    ratio = peer_s / ours_s
    verdict = "met" if ratio >= goal else "MISSED"
    timings = f"{what}: {ours_s:.3f} s; {peer}: {peer_s:.3f} s"
    print(f"{timings}; ratio {ratio:.2f} (goal {goal}, {verdict})", flush=True)
