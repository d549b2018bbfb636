"""The files that a cluster's nodes share, and the output of jobs on its way there."""

import posixpath
from collections import OrderedDict
from dataclasses import dataclass, field

from pcs_emulator.kernel.unchecked import Ledger
from pcs_emulator.shell.interpreter import Disk
from pcs_emulator.shell.limits import MAX_DISK

MAX_OUTPUT_FILES = 4000  # bashkit keeps 10,000 files in all.


@dataclass(slots=True)
class _Unwritten:
    replaces: bool
    parts: list[str] = field(default_factory=list)


class SharedFiles:
    """A write costs bashkit as much as there are files, so output is held back until something can look."""

    def __init__(self, unchecked: Ledger) -> None:
        self.disk_as_it_is = Disk()
        self._unchecked = unchecked
        self._unwritten: dict[str, _Unwritten] = {}
        self._outputs: OrderedDict[str, None] = OrderedDict()  # The one that was written last comes last.

    @property
    def disk(self) -> Disk:
        """With all that jobs have printed so far."""
        self.flush()
        return self.disk_as_it_is

    def flush(self) -> None:
        for path, unwritten in self._unwritten.items():
            try:
                self.disk_as_it_is.write(path, "".join(unwritten.parts).encode(), appends=not unwritten.replaces)
            except OSError as error:
                self._unchecked.add("script", f"the output file {path}", f"Output is lost: {error}.")
        self._unwritten.clear()

    def peek(self, path: str) -> bytes | None:
        """A file with what is held back of it. Unlike `disk`, this writes nothing."""
        if not (unwritten := self._unwritten.get(path)):
            return self.disk_as_it_is.read(path)
        written = None if unwritten.replaces else self.disk_as_it_is.read(path)
        return (written or b"") + "".join(unwritten.parts).encode(errors="replace")

    @property
    def is_too_large(self) -> bool:
        return self.disk_as_it_is.size() > MAX_DISK

    def make_folder(self, path: str) -> None:
        self.disk_as_it_is.make_folder(path)

    def open_output(self, path: str, appends: bool) -> None:
        """Raises OSError if no file can be there."""
        folder = posixpath.dirname(path)
        self.disk_as_it_is.make_folder(folder)
        if self.disk_as_it_is.kind(folder) == "file" or self.disk_as_it_is.kind(path) == "directory":
            raise OSError(f"{path} cannot be a file")
        if not appends:
            self._unwritten[path] = _Unwritten(replaces=True)
        self.append_output(path, "")

    def append_output(self, path: str, text: str) -> None:
        self._unwritten.setdefault(path, _Unwritten(replaces=False)).parts.append(text)
        self._outputs[path] = None
        self._outputs.move_to_end(path)
        if len(self._outputs) > MAX_OUTPUT_FILES:
            self._remove_oldest_output()

    def _remove_oldest_output(self) -> None:
        path, _ = self._outputs.popitem(last=False)
        self._unwritten.pop(path, None)
        if self.disk_as_it_is.kind(path):
            self.disk_as_it_is.remove(path)
        self._unchecked.add("script", "the output files of jobs", f"Only the latest {MAX_OUTPUT_FILES} are kept.")


def absolute(directory: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))
