"""Write a file so that a failure leaves the earlier one whole."""

import contextlib
import errno
import os
import re
import stat
import uuid
from pathlib import Path

# A folder that takes no new file, or a file that is mounted on its own.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` to `path`, keeping its permissions and any symbolic link to it."""
    path = Path(path)
    if (path.exists() and not path.is_file()) or _is_open_descriptor(path):
        path.write_bytes(content)  # a device or a pipe has no earlier content to keep
        return
    earlier = path.stat() if path.exists() else None
    if earlier:
        os.close(os.open(path, os.O_WRONLY))  # a read-only file must not be replaced
    try:
        _replace(Path(os.path.realpath(path)), content, earlier)
    except OSError as error:
        if not (earlier and error.errno in _CANNOT_REPLACE):
            if error.filename:
                error.filename = os.fspath(path)  # the draft's name means nothing to the caller
            raise
        _overwrite(path, content)


def _is_open_descriptor(path: Path) -> bool:
    """Whether it is a name like /dev/stdout, behind which a file may be open for writing."""
    while not re.fullmatch(r"/dev/fd|/proc/.+/fd", os.path.realpath(path.parent)):
        if not (path.is_symlink() and path.exists()):
            return False
        path = path.parent / path.readlink()
    return True


def _replace(path: Path, content: bytes, earlier: os.stat_result | None) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if earlier:
                if hasattr(os, "chown"):
                    for owner in (-1, earlier.st_uid):  # anyone may be able to keep the group
                        with contextlib.suppress(OSError):
                            os.chown(draft, owner, earlier.st_gid)
                draft.chmod(stat.S_IMODE(earlier.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _overwrite(path: Path, content: bytes) -> None:
    """Write in place, and put the earlier content back if that fails."""
    earlier = path.read_bytes()

    def put(data: bytes) -> None:
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()

    try:
        put(content)
    except BaseException:
        put(earlier)
        raise
