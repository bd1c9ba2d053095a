# mypy: allow-untyped-defs, allow-untyped-calls
"""Make the scratch copy's links to bulk data behave as the files and folders that they stand for.

This protects nothing: confinement does. It lets a program save over a linked checkpoint where writes are denied.
"""

import importlib
import io
import json
import os
import shutil
import sys
import threading
import types

from .patching import wrap, wrap_builtin
from .paths import is_within

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_MOST_LINKS = 40
_state = threading.local()


def make_private(path, sandbox, keep_content=True, links_left=_MOST_LINKS):
    # type: (str, str, bool, int) -> str
    """Replace each link on the way to `path` that leaves the sandbox. Returns where a write will land."""
    parts = [part for part in path.split(os.sep) if part not in ("", ".")]
    current = os.sep
    for number, part in enumerate(parts, 1):
        parent, current = current, os.path.dirname(current) if part == ".." else os.path.join(current, part)
        if not os.path.islink(current) or not links_left:
            continue
        keep = keep_content or number < len(parts)
        target = os.path.normpath(os.path.join(parent, os.readlink(current)))
        if is_within(current, sandbox) and not is_within(target, sandbox):
            _detach(current, target, keep)
        if os.path.islink(current):
            current = make_private(target, sandbox, keep, links_left - 1)
    return current


def _detach(link, target, keep_content):
    """A folder becomes a folder of links, and a file a copy. Devices and pipes stay as they are."""
    private = "%s.%d.private" % (link, os.getpid())
    if os.path.isdir(target):
        os.mkdir(private)
        for name in os.listdir(target):
            os.symlink(os.path.join(target, name), os.path.join(private, name))
    elif os.path.isfile(target):
        shutil.copyfile(target if keep_content else os.devnull, private)
    else:
        if not os.path.exists(target):
            os.unlink(link)
        return
    if os.path.islink(link):
        os.unlink(link)
        os.rename(private, link)
    elif os.path.isdir(private):  # another worker was faster
        shutil.rmtree(private)
    else:
        os.unlink(private)


class Writes(object):
    """It notes in `log` each path outside the `own` folders that the program is about to change."""

    def __init__(self, sandbox, own, log):
        self.sandbox, self.own, self.log = sandbox, own, log
        self._noted = set()

    def install(self):
        builtins = "builtins" if sys.version_info[0] > 2 else "__builtin__"
        for module in (importlib.import_module(builtins), io):
            self._wrap(module, "open", self._before_open)
        self._wrap(os, "open", self._before_os_open)
        for name in ("remove", "unlink", "rmdir", "mkfifo"):
            self._wrap(os, name, self._before_entry_change)
        self._wrap(os, "mkdir", self._before_mkdir)
        for name in ("truncate", "chmod", "chown", "utime"):
            self._wrap(os, name, self._before_content_change)
        for name in ("rename", "replace"):
            self._wrap(os, name, self._before_move)
        self._wrap(os, "link", self._before_hard_link)
        self._wrap(os, "symlink", self._before_symlink)
        self._wrap(os, "chdir", self._before_chdir)
        self._wrap(shutil, "rmtree", self._before_content_change)

    def watch_torch(self, torch):
        """Today's `torch.save` opens its file in C++."""
        for module in (torch, torch.serialization):
            self._wrap(module, "save", lambda obj=None, f=None, *args, **kwargs: self.prepare(f, keep_content=False))

    def watch_sqlite(self, sqlite3):
        self._wrap(sqlite3, "connect", lambda database=None, *args, **kwargs: self.prepare(database))

    def prepare(self, path, keep_content=True, entry_only=False, is_write=True):
        """Make `path` ready to be written. With `entry_only` its folder changes, and what a link points to does not."""
        path = path.__fspath__() if hasattr(path, "__fspath__") else path
        if isinstance(path, bytes) and sys.version_info[0] > 2:
            path = os.fsdecode(path)
        if not isinstance(path, (str, type(b"".decode()))) or getattr(_state, "busy", False):
            return
        absolute = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
        folder, name = os.path.split(absolute.rstrip(os.sep)) if entry_only else (absolute, "")
        _state.busy = True
        try:
            landing = os.path.join(make_private(folder, self.sandbox, keep_content), name)
            if is_write:
                self._note(landing.rstrip(os.sep))
        finally:
            _state.busy = False

    def _note(self, path):
        if path not in self._noted and not any(is_within(path, folder) for folder in self.own):
            self._noted.add(path)
            with open(self.log, "a") as log:
                log.write(json.dumps(path) + "\n")

    def _before_open(self, file=None, mode="r", *args, **kwargs):
        if set(str(mode)) & set("wax+"):
            self.prepare(file, keep_content="w" not in mode)

    def _before_os_open(self, path=None, flags=0, *args, **kwargs):
        if flags & _WRITE_FLAGS:
            self.prepare(path, keep_content=not flags & os.O_TRUNC)

    def _before_entry_change(self, path=None, *args, **kwargs):
        self.prepare(path, entry_only=True)

    def _before_mkdir(self, path=None, *args, **kwargs):
        self.prepare(path, entry_only=True, is_write=not os.path.isdir(path))

    def _before_content_change(self, path=None, *args, **kwargs):
        self.prepare(path)

    def _before_move(self, src=None, dst=None, *args, **kwargs):
        self.prepare(src, entry_only=True)
        self.prepare(dst, entry_only=True)

    def _before_hard_link(self, src=None, dst=None, *args, **kwargs):
        self.prepare(src)
        self.prepare(dst, entry_only=True)

    def _before_symlink(self, src=None, dst=None, *args, **kwargs):
        self.prepare(dst, entry_only=True)

    def _before_chdir(self, path=None):
        if not isinstance(path, int) and os.path.isdir(path):
            self.prepare(path, is_write=False)

    def _wrap(self, module, name, before):
        def prepared(original, *args, **kwargs):
            if not any(key.endswith("dir_fd") and value is not None for key, value in kwargs.items()):
                before(*args, **kwargs)
            return original(*args, **kwargs)

        original = getattr(module, name, None)
        (wrap if isinstance(original, types.FunctionType) else wrap_builtin)(module, name, prepared)
        for feature in ("supports_dir_fd", "supports_fd", "supports_follow_symlinks"):
            if original in getattr(os, feature, ()):
                getattr(os, feature).add(getattr(module, name))
