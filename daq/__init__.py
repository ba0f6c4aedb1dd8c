"""Where samples come from."""

from .block import Block, Channel, Gap, Idle, Item
from .files.data import DataFile
from .files.dataset import Reading
from .files.formats import read
from .impair import Impaired, Impairments, Levels, Tone
from .records import Cutter, Record, Schedule
from .replay import Files, Replay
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
    "Reading",
    "Record",
    "Replay",
    "Schedule",
    "Source",
    "Tone",
    "Wrapper",
    "read",
]
