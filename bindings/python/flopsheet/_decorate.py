"""Wrapping a function in a stage or an event.

A generator or a coroutine is one call, and is on the clock only while it runs. So neither what its
consumer does nor what other tasks do counts as its own.
"""

import functools
import inspect
import types
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, cast

from ._native import Resting
from ._scopes import Function, Scope


def decorate(scope: Scope, function: Function) -> Function:
    if isinstance(function, staticmethod | classmethod):
        return cast(Function, type(function)(decorate(scope, function.__func__)))
    if inspect.isclass(function) or not callable(function):
        raise TypeError(f"{scope!r} decorates a function, not {function!r}")

    def plain(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _resting_call(scope) as call:
            return (yield from _drive(call, function(*args, **kwargs)))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with _resting_call(scope) as call:
            return await _drive(call, function(*args, **kwargs))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _resting_call(scope) as call:
            items = function(*args, **kwargs)
            step = items.asend(None)
            while True:
                try:
                    item = await _drive(call, step)
                except StopAsyncIteration:
                    return
                try:
                    step = items.asend((yield item))
                except BaseException as error:
                    step = items.athrow(error)

    wrapper: Callable[..., Any] = plain
    if inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return cast(Function, functools.wraps(function)(wrapper))


@contextmanager
def _resting_call(scope: Scope) -> Iterator[Resting]:
    call = Resting()
    with call:
        scope.__enter__()
    try:
        yield call
    finally:
        with call:
            scope.__exit__(None, None, None)


@types.coroutine
def _drive(call: Resting, steps: Any) -> Generator[Any, Any, Any]:
    """As `yield from steps`, with `call` awake during each step."""
    advance, value = steps.send, None
    while True:
        try:
            with call:
                item = advance(value)
        except StopIteration as stop:
            return stop.value
        try:
            advance, value = steps.send, (yield item)
        except BaseException as error:
            advance, value = steps.throw, error
