"""Settles a hop's events together, in an order that depends only on their content."""

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Hashes, Int32s, Ints, among, starts_run
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.batch import UNSCORED, Events
from swaywatch.consumers.events.event import ACTION_KINDS, Kind
from swaywatch.state.resolve.accounts import Names
from swaywatch.state.resolve.duplicates import standing_copies
from swaywatch.state.resolve.forgotten import Forgotten, blotted
from swaywatch.state.resolve.ledger import Entries, Ledger
from swaywatch.state.resolve.membership import Membership
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing
from swaywatch.state.window.pane import Acts, Pane, Remarks, Statements, Tally


@dataclass(frozen=True, eq=False)
class Posts(Entries):
    """The index of recent posts. One whose author is absent was deleted."""

    author: Strings
    positive: Int32s
    negative: Int32s
    campaigns: Hashes


def _kinds(*kinds: Kind) -> Bools:
    """Return a table that, indexed by a column of kinds, marks these."""
    return np.isin(np.arange(len(Kind)), kinds)


_CAN_BE_ACTED_ON = _kinds(Kind.POST, Kind.REPLY, Kind.QUOTE, Kind.MENTION, Kind.REPOST)
_PASSES_ON = _kinds(Kind.REPOST, Kind.LIKE)
_HAS_OWN_WORDS = _kinds(Kind.POST, Kind.REPLY, Kind.QUOTE, Kind.MENTION)


class Resolver:
    """Holds what outlives a pane and is shared by all campaigns."""

    def __init__(self, windowing: Windowing, membership: Membership, forgotten: Forgotten) -> None:
        self._windowing = windowing
        self._membership = membership
        self._forgotten = forgotten
        self._seen: Ledger[Entries] = Ledger()
        self._tombstones: Ledger[Entries] = Ledger()
        self._posts: Ledger[Posts] = Ledger()
        self.names: Ledger[Names] = Ledger()

    def saved(self) -> Tree:
        """Return the state, as the store keeps it."""
        return {
            "seen": self._seen.saved(),
            "tombstones": self._tombstones.saved(),
            "posts": self._posts.saved(),
            "names": self.names.saved(),
            "membership": self._membership.saved(),
        }

    def restore(self, saved: Tree) -> None:
        """Go on from what `saved` gave."""
        self._seen = Ledger.restored(saved["seen"], Entries)
        self._tombstones = Ledger.restored(saved["tombstones"], Entries)
        self._posts = Ledger.restored(saved["posts"], Posts)
        self.names = Ledger.restored(saved["names"], Names)
        self._membership.restore(saved["membership"])

    def forget(self, users: Strings) -> None:
        """Drop these accounts. Their posts stay as nobody's, so replies keep their campaigns."""
        keys = users.hashes()
        self._posts.rewrite(
            lambda run: replace(run, author=blotted(run.author, among(run.author.hashes(), keys)))
        )
        self.names.remove(keys)
        self._membership.forget(keys)

    def settle(self, number: int, events: Events) -> Pane:
        """Resolve the events that waited for pane `number`.

        Posts are indexed before references are followed, so a like finds a post of the
        same hop whichever arrived first.
        """
        self._expire(number)
        events = self._forgotten.hidden(events)
        events = self._without_duplicates(events)
        events = self._with_campaigns(events)
        tally = Tally(events.time, events.campaigns)
        deletes = events.where(events.kind == Kind.DELETE)
        self._withdraw(number, deletes)
        events = events.where(
            (events.kind < Kind.DELETE)
            & ~self._tombstones.holds(events.id)
            & ~self._forgotten.holds(events.actor)
        )
        self._index_posts(events)
        self._note_names(number, events)
        events, passed_on = self._follow_references(events)

        acts = self._acts(events)
        unfollows = acts.kind == Kind.UNFOLLOW
        statements = Statements.concat([_own_statements(events), passed_on])
        return Pane(
            number,
            tally,
            acts.where(~unfollows),
            statements.where(~self._forgotten.holds(statements.author)),
            _remarks(events),
            acts.where(unfollows),
            deletes.ref,
        )

    def _expire(self, number: int) -> None:
        oldest = self._windowing.oldest_pane(number)
        self._seen.expire(oldest)
        self._membership.expire(oldest)
        self._tombstones.expire(oldest)
        remembered = oldest - self._windowing.post_memory // self._windowing.hop
        self._posts.expire(remembered)
        self.names.expire(remembered)

    def _without_duplicates(self, events: Events) -> Events:
        """Put events in time order, and keep the earliest of each id that is new to the window."""
        if (np.diff(events.time) < 0).any():
            events = events.take(np.argsort(events.time))
        return standing_copies(events, self._seen, self._windowing.hop)

    def _with_campaigns(self, events: Events) -> Events:
        membership, inherited = self._membership, np.zeros(len(events), np.uint64)
        if membership.has_terms and (found := self._posts.find(events.ref)):
            inherited[found[0]] = found[1].campaigns
        campaigns = membership.of_threads(events, inherited, are_posts(events))
        events = replace(events, campaigns=campaigns)
        return replace(
            events, campaigns=membership.of_follows(events, events.time // self._windowing.hop)
        )

    def _withdraw(self, number: int, deletes: Events) -> None:
        if len(deleted := deletes.ref):
            panes = np.full(len(deleted), number)
            unscored = np.full(len(deleted), UNSCORED, np.int32)
            # An undated delete may stand far ahead of its target when partitions drift apart.
            lasting = np.maximum(panes, deletes.deadline // self._windowing.hop)
            self._tombstones.prolong(Entries(deleted, lasting))
            nobody = Strings.blank(len(deleted))
            self._posts.add(
                Posts(deleted, panes, nobody, unscored, unscored, np.zeros_like(deleted))
            )

    def _index_posts(self, events: Events) -> None:
        rows = np.flatnonzero(are_posts(events))
        panes = events.time[rows] // self._windowing.hop
        facts = events.positive[rows], events.negative[rows], events.campaigns[rows]
        self._posts.add(Posts(events.id[rows], panes, events.actor.take(rows), *facts))

    def _note_names(self, number: int, events: Events) -> None:
        rows, parts = events.names.unpack()
        if len(rows):
            pairs = np.arange(0, len(rows), 2)
            names = Names(parts.hashes()[pairs], np.full(len(pairs), number), parts.take(pairs + 1))
            self.names.add(names.take(np.lexsort((names.name.hashes(), events.time[rows[pairs]]))))

    def _follow_references(self, events: Events) -> tuple[Events, Statements]:
        """Fill in missing targets, and credit reposted or liked opinions to their authors."""
        target, author = events.target, events.target
        positive, negative = events.positive.copy(), events.negative.copy()
        is_copy = np.ones(len(events), np.bool_)
        if found := self._posts.find(events.ref):
            rows, posts = found
            missing = (target.lengths()[rows] == 0) & (events.kind[rows] < ACTION_KINDS)
            target = target.replace(rows[missing], posts.where(missing).author)
            author = author.replace(rows, posts.author)
            scored = posts.positive != UNSCORED
            rows, posts = rows[scored], posts.where(scored)
            positive[rows], negative[rows], is_copy[rows] = posts.positive, posts.negative, False
        passed_on = Statements(
            author,
            events.ref,
            is_copy,
            positive,
            negative,
            events.time,
            events.id,
            events.campaigns,
        ).where(
            _PASSES_ON[events.kind]
            & (events.ref != 0)
            & (positive != UNSCORED)
            & (author.lengths() > 0)
        )
        return replace(events, target=target), passed_on

    def _acts(self, events: Events) -> Acts:
        """Return one act on each event's target, and one on each other account that it names."""
        actors, targets = events.actor.hashes(), events.target.hashes()
        rows = np.flatnonzero((targets != 0) & (targets != actors) & (events.kind != Kind.PROFILE))
        # All that a post can do to its target is to address them.
        kinds = np.where(events.kind == Kind.POST, np.uint8(Kind.MENTION), events.kind)
        acts = _acts_of(events, rows, events.target.take(rows), kinds[rows])

        rows, named = mentions_in(events)
        if len(rows):
            kinds = np.full(len(rows), Kind.MENTION, np.uint8)
            acts = Acts.concat([acts, _acts_of(events, rows, named, kinds)])
            acts = acts.take(np.argsort(acts.time, kind="stable"))
        return acts.where(~self._forgotten.holds(acts.influencer))


def posts_quoted_by(events: Events) -> Hashes:
    """Return the post whose words each event may hold: its own, or the one that it passes on."""
    return np.where(_PASSES_ON[events.kind], events.ref, events.id)


def mentions_in(events: Events) -> tuple[Ints, Strings]:
    """Return the mentions that count, and their rows: each once, and not the actor or target."""
    rows, named = events.mentions.unpack()
    if not len(rows):
        return rows, named
    hashes = named.hashes()
    order = np.lexsort((hashes, rows))
    rows, hashes = rows[order], hashes[order]
    keep = starts_run(rows, hashes) & _HAS_OWN_WORDS[events.kind[rows]] & (hashes != 0)
    keep &= (hashes != events.actor.hashes()[rows]) & (hashes != events.target.hashes()[rows])
    return rows[keep], named.take(order[keep])


def are_posts(events: Events) -> Bools:
    """Mark the events that others can refer to."""
    marks: Bools = (events.id != 0) & _CAN_BE_ACTED_ON[events.kind]
    return marks


def _acts_of(events: Events, rows: Ints, influencers: Strings, kinds: Bytes) -> Acts:
    listeners = events.actor.take(rows)
    return Acts(
        influencers, listeners, kinds, events.time[rows], events.id[rows], events.campaigns[rows]
    )


def _own_statements(events: Events) -> Statements:
    """Return each scored event as its actor's. Passing a text on counts as saying it."""
    scored = events.where(events.positive != UNSCORED)
    # Passing on one's own post is already counted as that post.
    again = _PASSES_ON[scored.kind] & (scored.ref != 0)
    scored = scored.where(~(again & (scored.actor.hashes() == scored.target.hashes())))
    return Statements(
        scored.actor,
        scored.id,
        np.zeros(len(scored), np.bool_),
        scored.positive,
        scored.negative,
        scored.time,
        scored.id,
        scored.campaigns,
    )


def _remarks(events: Events) -> Remarks:
    rows = np.flatnonzero((events.kind == Kind.POST) | (events.topics != 0))
    return Remarks(
        events.actor.take(rows).hashes(),
        events.kind[rows] == Kind.POST,
        events.topics[rows],
        events.time[rows],
        events.id[rows],
        events.campaigns[rows],
    )
