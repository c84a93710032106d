"""What the integrations share. A framework may call a tool either way, whichever client it was given."""

from __future__ import annotations

from . import _async, _sync

Client = _sync.Shell | _sync.Session | _async.AsyncShell | _async.AsyncSession


def blocking(client: Client) -> _sync._Caller:
    return _sync._Caller(client._helper, client._session)


def awaited(client: Client) -> _async._Caller:
    return _async._Caller(client._helper, client._session)
