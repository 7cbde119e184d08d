"""An expert's candidates, drawn from its generators only as they are needed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import islice

from auction_core._api.feature import Feature, stack
from auction_core._api.plugin import Candidate

# An endless run of repeats would never reach a round, and so never meet a stopping rule.
_MAX_REPEATS = 50_000


@dataclass(slots=True)
class Offer:
    """A candidate on its way to a test."""

    members: tuple[Feature, ...]
    feature: Feature
    level: float = 0.0
    """The level at which it was last refused, if it was."""
    version: int = -1
    """The model that refused it."""


@dataclass(slots=True)
class _Stream:
    candidates: Iterator[Candidate]
    undrawn: int | None
    drawn: deque[Offer] = field(default_factory=deque)
    fault: Exception | None = None
    """Met while looking ahead, and raised only once the candidates before it have had rounds."""


class Queue:
    """Streams of candidates, served one stream at a time."""

    def __init__(self, seen: set[bytes]) -> None:
        """`seen` holds the digest of every candidate that any expert has had a round for."""
        self._seen = seen
        self.streams: deque[_Stream] = deque()
        self._counted = self._uncounted = 0

    def __bool__(self) -> bool:
        """Whether there may be a candidate. Only `peek` can tell for certain."""
        return bool(self.streams)

    @property
    def remaining(self) -> int | None:
        return None if self._uncounted else self._counted if self._counted > 1 else 1

    def add(self, candidates: Iterable[Candidate], *, first: bool = False) -> None:
        count = len(candidates) if isinstance(candidates, Sized) else None
        if count != 0:
            self.streams.insert(0 if first else len(self.streams), _Stream(iter(candidates), count))
            self._counted += count or 0
            self._uncounted += count is None

    def put_back(self, offers: Sequence[Offer], *, first: bool) -> None:
        """Add candidates that have had a round. They need no drawing."""
        if offers:
            stream = _Stream(iter(()), 0, deque(offers))
            self.streams.insert(0 if first else len(self.streams), stream)
            self._counted += len(offers)

    def peek(self) -> Offer | None:
        """The next candidate that has not had a round, or None if there is none."""
        repeats = 0
        while self.streams:
            stream = self.streams[0]
            patient = repeats < _MAX_REPEATS or stream.undrawn is not None
            if patient and (stream.drawn or self._draw(stream)):
                offer = stream.drawn[0]
                if offer.level or offer.feature._digest not in self._seen:
                    return offer
                self.pop()
                repeats += 1
            else:
                self._drop_front()
                repeats = 0
        return None

    @property
    def is_ready(self) -> bool:
        """Whether `peek` would show a candidate without drawing or dropping any."""
        if not (self.streams and (drawn := self.streams[0].drawn)):
            return False
        return drawn[0].level > 0 or drawn[0].feature._digest not in self._seen

    @property
    def front(self) -> Offer:
        """The candidate that `peek` showed."""
        return self.streams[0].drawn[0]

    def pop(self) -> Offer:
        """Take the candidate that `peek` showed."""
        stream = self.streams[0]
        offer = stream.drawn.popleft()
        self._counted -= stream.undrawn is not None
        self._seen.add(offer.feature._digest)
        return offer

    def upcoming(self, count: int) -> list[Offer]:
        """Up to `count` candidates from the front stream, left in the queue."""
        if not self.streams:
            return []
        stream = self.streams[0]
        try:
            while len(stream.drawn) < count and self._draw(stream):
                pass
        except Exception as fault:
            stream.fault = fault
        return list(islice(stream.drawn, count))

    def abandon(self) -> None:
        """Give up on the front stream, if there is no telling whether it ends."""
        if self.streams and self.streams[0].undrawn is None:
            self._drop_front()

    def _drop_front(self) -> None:
        stream = self.streams.popleft()
        self._counted -= stream.undrawn or 0
        self._uncounted -= stream.undrawn is None

    @staticmethod
    def _draw(stream: _Stream) -> bool:
        if stream.fault:
            raise stream.fault
        for candidate in stream.candidates:
            stream.drawn.append(_as_offer(candidate))
            if stream.undrawn is not None:
                stream.undrawn -= 1
            return True
        return False


def _as_offer(candidate: Candidate) -> Offer:
    if isinstance(candidate, Feature):
        return Offer((candidate,), candidate)
    members = tuple(candidate) if isinstance(candidate, tuple | list) else (candidate,)
    if not members or not all(isinstance(member, Feature) for member in members):
        raise TypeError(
            f"it offered a {type(candidate).__name__}, where a Feature or a tuple of them was due"
        )
    return Offer(members, stack(members))
