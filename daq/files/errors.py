"""Turning whatever a file's library raises into one sentence about that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SPECTRUM = "It holds a spectrum or other frequency data, not a time history. Give the samples themselves."


class FileError(ValueError):
    """A file that cannot be used. The message names it."""

    @property
    def may_pass(self) -> bool:
        """Whether the system refused the file, as when another program has locked it, so that it may open later."""
        return isinstance(self.__cause__, OSError) and self.__cause__.errno is not None


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except FileNotFoundError as error:
        raise FileError(f"{path} does not exist. Check the name and the folder.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise FileError(f"{path} cannot be opened: {error.strerror}. Give a file that you may read.") from error
    except Exception as error:
        ours = type(error) is ValueError and str(error).endswith((".", "?")) and not str(error)[0].islower()
        cause = (
            error if ours else f"It is damaged, cut short or not what its name says ({error}). Copy or export it again."
        )
        raise FileError(f"{path}: {cause}") from error
