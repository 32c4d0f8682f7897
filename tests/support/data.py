"""Public data sets, which live outside the project."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SWAYWATCH_DATA", ROOT.parent / "shared" / "data"))
SOAK = bool(os.environ.get("SOAK"))
"""Gives the longest tests their full size."""
HIGGS = DATA / "streams" / "higgs-activity_time.txt.gz"
COLLEGE_MSG = DATA / "streams" / "CollegeMsg.txt.gz"
MATH_OVERFLOW = [DATA / "streams" / f"sx-mathoverflow-{n}.txt.gz" for n in ("a2q", "c2a", "c2q")]
USER_2018 = DATA / "text" / "user2018.events.jsonl.gz"
USER_2019 = DATA / "text" / "user2019.events.jsonl.gz"
AIRLINE = DATA / "text" / "airline-Tweets.csv"
GRAPHS = DATA / "graphs"


def why_absent(path):
    return (
        None if path.exists() else f"{path.name} is absent: point SWAYWATCH_DATA at the data sets"
    )
