"""What type checkers know of calls: whether the arguments fit the function, and what its job returns."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, overload

if TYPE_CHECKING:
    from .calls import Call, Named
    from .durations import Duration

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class CelerySignature(Protocol[R_co]):
    """Celery's ``task.s(...)``. The task itself has no ``subtask_type``, so it does not pass for one."""

    @property
    def subtask_type(self) -> object: ...

    def __call__(self, *args: Any, **kwargs: Any) -> R_co: ...


class PartialCall(Protocol):
    """A call that may lack its first argument, which a batch or a subscription will give it. Every ``Call`` is one."""

    def set(
        self,
        *,
        queue: str | Named | None = None,
        retries: int | None = None,
        timeout: Duration | None = None,
        priority: int | None = None,
        tags: str | Iterable[str] | None = None,
        **options: Any,
    ) -> PartialCall: ...

    def with_first(self, argument: object) -> Call: ...


AnyCall: TypeAlias = "Call[R] | CelerySignature[R]"
AnyPartialCall: TypeAlias = "PartialCall | CelerySignature[Any]"


class _Event(Protocol):
    """Known by its shape, since streams are built on this layer."""

    @property
    def correlation_id(self) -> object: ...


_First = TypeVar("_First", bound="str | _Event")
"""What a batch or a subscription puts in front of a call's own arguments."""


class CallFunction(Protocol):
    """``call(function, *args, **kwargs)``: a job that is yet to be sent. The function may be given by its name."""

    @overload
    def __call__(self, name: str, /, *args: Any, **kwargs: Any) -> Call[Any]: ...
    @overload
    def __call__(
        self, function: Callable[P, Coroutine[Any, Any, R]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Call[R]: ...
    @overload
    def __call__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Call[R]: ...
    @overload
    def __call__(
        self, function: Callable[Concatenate[_First, P], object], /, *args: P.args, **kwargs: P.kwargs
    ) -> PartialCall: ...


def checks_arguments(call: Callable[..., Call]) -> CallFunction:
    """Gives a host's ``call`` the signatures above. It changes nothing at run time."""
    return call
