"""The manual's methods in the plainest Python, computed from scratch. Shares no product code."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np

ACTIONS = ("repost", "reply", "quote", "mention", "like", "follow")
YES, NO = frozenset("y"), frozenset("n")
FRAME = YES | NO


def dempster(one, other):
    """Combine mass functions on any frame. None in total conflict."""
    combined = Counter()
    for (a, mass_a), (b, mass_b) in product(one.items(), other.items()):
        if a & b:
            combined[a & b] += mass_a * mass_b
    total = sum(combined.values())
    return {focal: mass / total for focal, mass in combined.items()} if total > 1e-15 else None


def mass(yes, no):
    return {YES: yes, NO: no, FRAME: 1 - yes - no}


def jousselme(one, other):
    gaps = {focal: one[focal] - other[focal] for focal in one}
    similar = sum(gaps[a] * gaps[b] * len(a & b) / len(a | b) for a, b in product(gaps, repeat=2))
    return math.sqrt(max(similar, 0) / 2)


def fuse(indicators):
    masses = [mass(yes, no) for yes, no in indicators if yes or no]
    fused = mass(0, 0)
    for own in masses:
        distance = sum(jousselme(own, other) for other in masses) / max(len(masses) - 1, 1)
        trust = max(1 - distance**5, 0) ** 0.2
        if (fused := dempster(fused, mass(trust * own[YES], trust * own[NO]))) is None:
            return 0.0
    return fused.get(YES, 0.0) if fused.get(YES, 0.0) >= 1e-9 else 0.0


def link_weights(acts, measure, end, window, hop):
    """`acts` are (influencer, listener, kind, time)."""
    around = defaultdict(set)
    count, worth, total = Counter(), Counter(), Counter()
    for u, v, kind, time in acts:
        around[u].add(v)
        around[v].add(u)
        value = 0.5 ** ((end - (time // hop + 1) * hop) / (window / 6))
        count[u, v, kind] += 1
        worth[u, v, kind] += value
        total[v, kind] += value
    common = {(u, v): len(around[u] & around[v]) for u, v, _, _ in acts}

    def paper(link):
        tables = [{each: count[*each, kind] for each in common} for kind in ACTIONS] + [common]
        for table in tables:
            low, high = min(table.values()), max(table.values())
            if low < high:
                yield (table[link] - low) / (high - low), (high - table[link]) / (high - low)

    def attention(link):
        listener = link[1]
        for kind in ACTIONS:
            y, t = worth[*link, kind], total[listener, kind]
            yield y / (t + 4), 0.5 * (t - y) / (t + 4)
        into = sum(shared for (_, v), shared in common.items() if v == listener)
        yield min(1, sum(worth[*link, kind] for kind in ACTIONS)) * common[link] / (into + 16), 0

    return {link: fuse(list((paper if measure == "paper" else attention)(link))) for link in common}


def opinion(scores, measure, model):
    p = sum(max(score, 0) for score in scores) / len(scores)
    q = sum(max(-score, 0) for score in scores) / len(scores)
    if model == "belief":
        p, q = p * (1 - q) / (1 - p * q), q * (1 - p) / (1 - p * q)
    trust = len(scores) / (len(scores) + 1) if measure == "attention" else 1
    return p * trust, q * trust


def window_contents(events, end, window, hop, post_memory):
    """Return the acts, each user's scores and the number of events, by reading all history.

    Events are in time order, and copies of an id differ in time or not at all.
    """
    seen, deleted_in, posts, forgotten = {}, {}, {}, set()
    acts, messages, counted = [], [], []
    panes = window // hop
    for pane in sorted({each["time"] // hop for each in events if each["time"] < end}):
        fresh = []
        for each in (each for each in events if each["time"] // hop == pane):
            if each["kind"] == "forget":
                forgotten.add(each["actor"])
            if each.get("id") and pane - seen.get(each["id"], -math.inf) < panes:
                continue
            seen[each.get("id")] = pane
            fresh.append(each)
        counted += fresh

        for each in fresh:
            if each["kind"] == "delete":
                gone = each["ref"]
                deleted_in[gone], posts[gone] = pane, (pane, None, None)
                acts = [act for act in acts if act[4] != gone]
                messages = [message for message in messages if gone not in (message[1], message[5])]
        live = [
            each
            for each in fresh
            if each["kind"] not in ("delete", "forget")
            and each["actor"] not in forgotten
            and pane - deleted_in.get(each.get("id"), -math.inf) >= panes
        ]
        for each in live:
            if each.get("id") and each["kind"] not in ("like", "follow", "unfollow"):
                posts[each["id"]] = (pane, each["actor"], each.get("sentiment"))
        known = {
            id_: post[1:]
            for id_, post in posts.items()
            if pane - post[0] < panes + post_memory // hop
        }
        for each in live:
            _apply(each, known.get(each.get("ref")), acts, messages)
        for each in (each for each in live if each["kind"] == "unfollow"):
            ended = (each["target"], each["actor"], "follow")
            acts = [act for act in acts if act[:3] != ended or act[3] > each["time"]]

    start = end - window
    versions = defaultdict(list)
    for number, (author, post, original, score, time, _) in enumerate(messages):
        if time >= start and author not in forgotten:
            versions[author, post or number].append(
                (original, max(score, 0), max(-score, 0), score)
            )
    scores = defaultdict(list)
    for (author, _), candidates in versions.items():
        scores[author].append(max(candidates)[-1])
    acts = [act[:4] for act in acts if act[3] >= start and not forgotten & set(act[:2])]
    return acts, scores, sum(each["time"] >= start for each in counted)


def _apply(event, post, acts, messages):
    kind, actor, time, id_ = event["kind"], event["actor"], event["time"], event.get("id")
    score, passes_on = event.get("sentiment"), kind in ("repost", "like") and event.get("ref")
    target = event["target"] or (post[0] if post and kind in ACTIONS else None)
    if target not in (None, actor) and kind != "unfollow":
        acts.append((target, actor, "mention" if kind == "post" else kind, time, id_))
    if kind in ("post", "reply", "quote", "mention"):
        named = set(event.get("mentions", ())) - {actor, target}
        acts += [(user, actor, "mention", time, id_) for user in named]
    if score is not None and not (passes_on and target == actor):
        messages.append((actor, id_, True, score, time, id_))
    if passes_on:
        author, indexed = post or (event["target"], None)
        if author and (indexed, score) != (None, None):
            believed = score if indexed is None else indexed
            messages.append((author, event["ref"], indexed is not None, believed, time, id_))


def spread(matrix, seeds, measure):
    others = [user for user in range(len(matrix)) if user not in seeds]
    if measure == "paper":
        return len(seeds) + (2 * matrix + matrix @ matrix)[np.ix_(seeds, others)].sum()
    reach = np.minimum(1, matrix + matrix @ matrix)[np.ix_(seeds, others)]
    return len(seeds) + (1 - np.prod(1 - reach, axis=0)).sum()


def greedy(matrix, k, measure):
    """Return the seeds and their gains, trying every candidate in every round."""
    seeds, gains = [], []
    for _ in range(k):
        candidates = [u for u in range(len(matrix)) if u not in seeds and matrix[u].any()]
        gain = {u: spread(matrix, [*seeds, u], measure) - sum(gains) for u in candidates}
        if not gain or max(gain.values()) <= 1e-9:
            break
        seeds.append(next(u for u in candidates if gain[u] >= max(gain.values()) - 1e-9))
        gains.append(gain[seeds[-1]])
    return seeds, gains
