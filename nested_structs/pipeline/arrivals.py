"""Reads a pipe in a thread of its own, and marks where its writer pauses."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator

from nested_structs.files import call_at_pauses
from nested_structs.pipeline.steps import share_of_chunk
from nested_structs.structures import DocumentOrError

# A pause after a whole chunk must be this long, and one after less is shorter in proportion. So a
# question is answered at once, and the hiccups of a fast pipe do not cut its chunks.
_LONGEST_PAUSE_SECONDS = 0.25


def with_pauses(
    outcomes: Iterable[DocumentOrError], chunks_ahead: int
) -> Generator[DocumentOrError | None, None, None]:
    """The outcomes, with `None` wherever all that has been written so far has been given."""
    backlog = _Backlog(chunks_ahead)
    threading.Thread(target=backlog.fill, args=(outcomes,), daemon=True).start()
    try:
        yield from backlog.take()
    finally:
        backlog.close()


class _Closed(BaseException):
    """It unwinds the reader of any format."""


class _Backlog:
    def __init__(self, most: float) -> None:
        self._most = most
        self._changed = threading.Condition()
        self._held: deque[tuple[DocumentOrError, float]] = deque()
        self._size = 0.0
        self._is_paused = self._has_ended = False
        self._error: BaseException | None = None

    def fill(self, outcomes: Iterable[DocumentOrError]) -> None:
        call_at_pauses(self._pause)
        try:
            for outcome in outcomes:
                self._put(outcome)
        except _Closed:
            pass
        except BaseException as error:
            self._error = error
        self.close()

    def take(self) -> Iterator[DocumentOrError | None]:
        unanswered = 0.0
        while taken := self._next(unanswered):
            outcome, share = taken
            unanswered = 0.0 if outcome is None else unanswered + share
            yield outcome
        if self._error:
            raise self._error

    def close(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _next(self, unanswered: float) -> tuple[DocumentOrError | None, float] | None:
        def has_news() -> bool:
            return bool(self._held) or self._has_ended

        with self._changed:
            self._changed.wait_for(lambda: has_news() or (self._is_paused and unanswered > 0))
            if not self._changed.wait_for(has_news, _LONGEST_PAUSE_SECONDS * min(unanswered, 1)):
                return None, 0.0
            if not self._held:
                return None
            self._size -= self._held[0][1]
            self._changed.notify_all()
            return self._held.popleft()

    def _put(self, outcome: DocumentOrError) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._size < self._most or self._has_ended)
            self._stop_if_closed()
            self._held.append((outcome, share := share_of_chunk(outcome)))
            self._size += share
            self._is_paused = False
            self._changed.notify_all()

    def _pause(self) -> None:
        with self._changed:
            self._stop_if_closed()
            if not self._is_paused:
                self._is_paused = True
                self._changed.notify_all()

    def _stop_if_closed(self) -> None:
        if self._has_ended:
            raise _Closed
