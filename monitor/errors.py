"""One sentence for any failure, the same on the command line and in the window."""

import sqlite3

from pydantic import ValidationError


def sentence(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = ".".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        if first["type"] == "missing":
            return f"The setting {where} is missing. Add it."
        if first["type"] == "value_error":
            return (f"{where}: " if where else "") + first["msg"].removeprefix("Value error, ")
        shown = "" if "notices" in where else f", not {first['input']!r}"  # a URL may hold a secret
        return f"{where}: {first['msg']}{shown}."
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename or 'A file'} cannot be used: {error.strerror}. "
            "Check the path, its permissions and the free space."
        )
    if isinstance(error, sqlite3.Error):
        return (
            f"The run's database cannot be used: {error}. "
            "Check the folder's permissions and free space, or restore it from a copy."
        )
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use shorter records, fewer channels or fewer jobs."
    return str(error)
