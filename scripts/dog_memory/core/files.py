"""Locks and durable writes, on Linux, macOS and Windows."""

from __future__ import annotations

import os
import sys
import time

from dog_memory.core.errors import BusyError, DogError
from dog_memory.core.paths import make_private_folder, name_for, names_in, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

BINARY = getattr(os, "O_BINARY", 0)
TEMPORARY_SUFFIX = ".dog-tmp"

_LOCK_SECONDS = 120.0
_REWRITE_ATTEMPTS = 5
_EDITOR_SECONDS = 0.1  # For an editor that is half way through its write.
_JUNCTION_TAG = 0xA0000003
_held: set[str] = set()


class Lock:
    """An exclusive lock that the system drops when its process dies. Its holder may nest it."""

    def __init__(self, path: str, wait: float = _LOCK_SECONDS) -> None:
        self._path = path
        self._wait = wait

    def __enter__(self) -> None:
        self._is_nested = self._path in _held
        if self._is_nested:
            return
        make_private_folder(os.path.dirname(self._path))
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait
        pause = 0.001
        try:
            while not _try_lock(self._descriptor):
                if time.monotonic() >= deadline:
                    raise BusyError("Another dog process is still writing. Try again in a moment.")
                time.sleep(pause)
                pause = min(pause * 2, 0.02)
        except BaseException:
            os.close(self._descriptor)
            raise
        _held.add(self._path)

    def __exit__(self, *_: object) -> None:
        if not self._is_nested:
            _held.remove(self._path)
            try:
                if sys.platform == "win32":  # There closing alone frees it only eventually.
                    import msvcrt

                    msvcrt.locking(self._descriptor, msvcrt.LK_UNLCK, 1)
            finally:
                os.close(self._descriptor)


def locked(subject: str, wait: float = _LOCK_SECONDS) -> Lock:
    """The lock for the path `subject`, to hold in a `with` block; BusyError after `wait` seconds.

    Its file stays out of the folders that users copy and commit. Every way to a file gives one
    lock: through links, and in any letter case, as on macOS.
    """
    return Lock(state_path("locks", name_for(os.path.realpath(subject).casefold())), wait)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def signature(file: str | int) -> str:
    """Changes whenever the file's content may have; empty if there is no such file."""
    try:
        status = os.stat(file)
    except OSError:
        return ""
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    # A file system that counts whole seconds could hide a second edit made just after this one.
    is_unsettled = status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_ctime) < 2
    return f"{stamp} {time.time_ns()}" if is_unsettled else stamp


def append_durably(path: str, data: bytes) -> str:
    """Append whole lines and sync them, or leave the file as it was. The caller holds its lock.

    Returns the file's `signature` as of that write.
    """
    make_private_folder(os.path.dirname(path))
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | BINARY, 0o600)
    try:
        size = os.fstat(descriptor).st_size
        if size:
            os.lseek(descriptor, -1, os.SEEK_END)
            if os.read(descriptor, 1) != b"\n":
                data = b"\n" + data
        try:
            _write_all(descriptor, data)
            written = signature(descriptor)
            _sync(descriptor)
        except OSError as error:
            if os.fstat(descriptor).st_size > size:
                os.ftruncate(descriptor, size)
            error.filename = path
            raise
    finally:
        os.close(descriptor)
    if not size:
        _sync_folder(os.path.dirname(path))
    return written


def append_quickly(path: str, data: bytes) -> None:
    """Append without a lock or a sync, for records that can be lost without harm."""
    make_private_folder(os.path.dirname(path))
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | BINARY, 0o600)
    try:
        _write_all(descriptor, data)
    finally:
        os.close(descriptor)


def write_atomically(
    path: str,
    data: bytes | Iterable[bytes],
    mode: int = 0o600,
    check: Callable[[], None] | None = None,
) -> None:
    """Replace the file so that a reader or a crash sees the old content or the new.

    A link is followed. An existing file keeps its permissions and owner; a new one gets `mode`.
    `check` is called at the last moment, and can raise to leave the file as it is.
    """
    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    make_private_folder(folder)
    existing = os.stat(path) if os.path.exists(path) else None
    if existing:
        os.close(os.open(path, os.O_WRONLY))  # A rename would get round a read-only file.
    temporary = os.path.join(folder, f".{name[:50]}.{os.getpid()}{TEMPORARY_SUFFIX}")
    remove(temporary)
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode)
    try:
        with open(descriptor, "wb") as handle:
            if existing:
                _copy_ownership(existing, temporary)
            handle.writelines([data] if isinstance(data, bytes) else data)
            handle.flush()
            _sync(descriptor)
        if check:
            check()
        replace(temporary, path)
    except BaseException as error:
        remove(temporary)
        if isinstance(error, OSError):
            error.filename = path
        raise
    _sync_folder(folder)


def can_be_replaced(path: str) -> bool:
    """A rename would part a file from its hard links, and may give it another owner or group."""
    status, folder = os.stat(path), os.path.dirname(path)
    if sys.platform != "win32" and os.geteuid() != 0:
        groups = (os.getegid(), *os.getgroups())
        if status.st_uid != os.geteuid() or status.st_gid not in groups:
            return False
    return status.st_nlink <= 1 and os.access(folder, os.W_OK)


def overwrite(path: str, data: bytes) -> None:
    """Write in place, which needs no room for a second copy, but which a crash can tear."""
    try:
        with open(path, "r+b") as handle:
            handle.write(data)
            handle.truncate()
            handle.flush()
            _sync(handle.fileno())
    except OSError as error:
        error.filename = path
        raise


class EditedMeanwhileError(DogError):
    """Someone who takes no lock, such as an editor, changed a file that dog was changing."""


def rewrite(path: str, edit: Callable[[bytes], bytes]) -> None:
    """Replace the file by `edit(its content)`. The caller holds its lock.

    People and shell scripts take no lock. What they append meanwhile is carried over, and after
    any other change this starts again.
    """
    remove_leftovers(path)
    for _ in range(_REWRITE_ATTEMPTS - 1):
        try:
            return _rewrite_once(path, edit)
        except EditedMeanwhileError:
            continue
    return _rewrite_once(path, edit)


def _rewrite_once(path: str, edit: Callable[[bytes], bytes]) -> None:
    append_quickly(path, b"")
    edited = EditedMeanwhileError(f"{path} is being edited. Try again when that is done.")
    with open(path, "rb", buffering=0) as old:
        before = latest = old.readall()

        def is_only_longer() -> bool:
            nonlocal latest
            if not old.closed:
                old.seek(0)
                latest = old.readall()
            return latest.startswith(before)

        def check() -> None:
            if not (is_only_longer() and os.path.samestat(os.fstat(old.fileno()), os.stat(path))):
                raise edited
            if sys.platform == "win32":  # There an open file cannot be replaced.
                old.close()

        after = edit(before)
        if after == before:
            return
        write_atomically(path, after, check=check)
        if not is_only_longer():  # An editor wrote to the old file after the check.
            time.sleep(_EDITOR_SECONDS)
            is_only_longer()
            write_atomically(path, latest or before)
            raise edited
        if latest != before:
            append_durably(path, latest[len(before) :])


def remove_leftovers(path: str) -> None:
    """Delete what killed writers of `path` left beside it. The caller holds its lock."""
    folder, name = os.path.split(os.path.realpath(path))
    remove_leftovers_in(folder, f".{name[:50]}.")


def remove_leftovers_in(folder: str, start: str = ".") -> None:
    for name in names_in(folder):
        if name.startswith(start) and name.endswith(TEMPORARY_SUFFIX):
            remove(os.path.join(folder, name))


def remove(path: str) -> bool:
    """Delete a file, and say whether it was there."""
    try:
        _once_closed(os.remove, path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def replace(source: str, target: str) -> None:
    _once_closed(os.replace, source, target)


def is_link(entry: os.DirEntry[str]) -> bool:
    """A junction on Windows leads elsewhere too, though Python takes it for a plain folder."""
    if sys.platform == "win32" and entry.is_dir(follow_symlinks=False):
        return entry.stat(follow_symlinks=False).st_reparse_tag == _JUNCTION_TAG
    return entry.is_symlink()


def is_open_to_others(path: str) -> bool:
    """By its mode, which on Windows says nothing."""
    return sys.platform != "win32" and bool(os.stat(path).st_mode & 0o077)


def _once_closed(change: Callable[..., None], *paths: str) -> None:
    """Windows refuses to delete or replace a file that a reader has open, so there this retries."""
    for _ in range(50 if sys.platform == "win32" else 0):
        try:
            return change(*paths)
        except PermissionError:
            time.sleep(0.05)
    return change(*paths)


def _copy_ownership(original: os.stat_result, path: str) -> None:
    try:
        if sys.platform != "win32":
            os.chown(path, original.st_uid if os.geteuid() == 0 else -1, original.st_gid)
    except OSError:
        pass  # The group is not ours to give, or the file system has no owners.
    if os.stat(path).st_mode != original.st_mode:
        os.chmod(path, original.st_mode & 0o7777)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import contextlib
        import fcntl

        # There fsync stops at the drive's cache, and some file systems lack the full kind.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: str) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return  # Windows and some network file systems cannot sync a folder.


def allow_many_open_files() -> None:
    """macOS starts processes with 256 descriptors, too few to search every project."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(hard, 10_000)
        try:
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except (OSError, ValueError):
            return  # macOS has a further limit, which it does not report here.
