"""Where samples come from."""

from .block import Block, Channel, Gap, Idle, Item, Played, Skipped
from .files.data import DataFile
from .files.dataset import Reading
from .files.formats import read
from .impair import Impaired, Impairments, Levels, Tone
from .listing import Files
from .records import Cutter, Record, Schedule
from .replay import Replay
from .source import Paced, Source, Wrapper

__all__ = [
    "Block",
    "Channel",
    "Cutter",
    "DataFile",
    "Files",
    "Gap",
    "Idle",
    "Impaired",
    "Impairments",
    "Item",
    "Levels",
    "Paced",
    "Played",
    "Reading",
    "Record",
    "Replay",
    "Schedule",
    "Skipped",
    "Source",
    "Tone",
    "Wrapper",
    "read",
]
