"""One line per comparison."""


def compare(what, ours_s, peer, peer_s, goal):
    ratio = peer_s / ours_s
    verdict = "met" if ratio >= goal else "MISSED"
    timings = f"{what}: {ours_s:.3f} s; {peer}: {peer_s:.3f} s"
    print(f"{timings}; ratio {ratio:.2f} (goal {goal}, {verdict})", flush=True)
