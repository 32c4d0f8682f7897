"""Files through the real reader."""

import json
from collections import Counter

from swaywatch.consumers.base.times import SECOND
from swaywatch.consumers.events.canonical_json import records_of
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.sources.files import FileReader
from tests.support.events import SCORER, T0


class Loaded:
    def __init__(self, *paths, kind=Kind.MENTION, scorer=SCORER, **options):
        reports = []
        reader = FileReader(
            kinds=dict.fromkeys(map(str, paths), kind), tabulator=Tabulator(scorer), **options
        )
        self.events = reader.in_time_order([str(path) for path in paths], reports.append)
        self.skipped = sum((report.skipped for report in reports), Counter())
        self.rejected = {
            each.number: each.cause for report in reports for each in report.rejections
        }

    @property
    def rows(self):
        events = self.events
        times = (events.time // SECOND - T0).tolist()
        return list(
            zip(times, events.kind, events.actor.decode(), events.target.decode(), strict=True)
        )

    @property
    def records(self):
        """The canonical events. Load with `scorer=None`."""
        return list(map(json.loads, records_of(self.events)))
