# mypy: allow-untyped-defs, allow-untyped-calls
"""Put the observers together for one process of a `verify` run."""

import atexit
import itertools
import os
import random
import sys

from . import checkpoints
from .clock import Clock
from .journal import Journal
from .lines import Lines
from .output import Output
from .patching import after_import, wrap, wrap_builtin
from .paths import is_within


def start(settings, steps):
    Observer(settings, steps).start()


class Observer(object):
    def __init__(self, settings, steps):
        self.settings, self.options, self.steps = settings, settings["observe"], steps
        self.journal = Journal(settings, steps)
        self.lines = Lines(self.journal)
        self.output = Output(self.journal, Clock(self.journal, *self.options["clock"]))
        self.memory = None
        self._seeds = itertools.count(1)

    def start(self):
        if self.journal.is_main:
            self.journal.fact("python", sys.version.split()[0])
        self.output.clock.install()
        self.output.install()
        random.seed(0)
        wrap_builtin(random, "seed", self._on_reseed)
        wrap_builtin(sys, "exit", self._on_exit)
        after_import("numpy", self._seed_numpy)
        after_import("torch", self._watch_torch)
        after_import("torchvision", self._watch_torchvision)
        after_import("torch._dynamo", lambda module: None)  # keeps the line tracer out of a slow import
        self.steps.before_stop = self._finish
        atexit.register(self._finish)
        self.lines.watch(self.options["covered"], self._on_covered_line)
        if self.options["hazards"]:
            self.lines.watch(self.options["allocating"], self._on_allocating_line)
        self.lines.start()

    def _on_reseed(self, original, *args, **kwargs):
        """`seed()` with no argument asks the system for one."""
        unseeded = all(value is None for value in args + tuple(kwargs.values()))
        return original(next(self._seeds)) if unseeded else original(*args, **kwargs)

    def _seed_numpy(self, numpy):
        numpy.random.seed(0)
        if hasattr(numpy.random, "bit_generator"):  # where `RandomState()` and `default_rng()` get their seed
            wrap(numpy.random.bit_generator, "randbits", self._on_entropy)
        else:
            wrap_builtin(numpy.random, "seed", self._on_reseed)

    def _on_entropy(self, original, bits):
        return next(self._seeds) if self._is_asked_by_project() else original(bits)

    def _is_asked_by_project(self):
        """A library that seeds itself on import, perhaps on one side only, must not shift the project's seeds."""
        frame, project = sys._getframe(), self.journal.project_frame()
        while frame is not project and frame.f_back is not None:
            if frame.f_code.co_name == "<module>":
                return False
            frame = frame.f_back
        return project is not None

    def _on_exit(self, original, *status):
        if self.journal.is_main and self.journal.is_project_calling():
            self.journal.fact("chose-to-exit")
        original(*status)

    def _on_covered_line(self, path, line):
        self.journal.fact("executed", [path, line])
        self.lines.forget(path, line, self._on_covered_line)

    def _on_allocating_line(self, path, line):
        afterwards = self.memory.on_line(path, line) if self.memory else None
        if self.memory and self.memory.is_trusted(path, line):
            self.lines.forget(path, line, self._on_allocating_line)
        return afterwards

    def _watch_torch(self, torch):
        from . import augmentation, devices, gpu, kinks, layers, randomness, recurrent, training, weights

        journal, options = self.journal, self.options
        journal.fact("torch", str(torch.__version__))
        draws = randomness.Randomness(journal)
        modules = layers.Layers(journal)
        if options["device"] == "cuda":
            devices.prepare_gpu()
        else:
            gpu.install(options["device"] == "simulated", lambda: journal.fact("cuda-stand-in"))
        draws.install()
        modules.install()
        weights.InitialWeights(journal, draws, options["places"]).install()
        recurrent.install()
        augmentation.share_worker_seeds(torch)
        sides = kinks.Kinks(journal)
        if options["kinks"]:
            sides.install()
        training.Training(journal, self.steps, modules, options["tape"], options["tape_use"], sides).install()
        self.output.watch_torch(torch)
        checkpoints.install(journal, torch)
        if options["ties"]:
            from .ties import Ties

            Ties(journal, options["device"] != "cpu").install()
        if options["hazards"]:
            from . import hazards, uninitialised

            watcher = hazards.Hazards(journal)
            watcher.install()
            self.memory = uninitialised.Uninitialised(journal, watcher)
            self.memory.install()

    def _watch_torchvision(self, torchvision):
        from . import augmentation

        if not hasattr(torchvision.transforms.RandomCrop, "forward"):
            self.journal.fact("old-torchvision", getattr(torchvision, "__version__", "0.2.0"))
        elif self.options["old_transforms"]:
            augmentation.draw_as_of_old(torchvision, *self.options["old_transforms"])

    def _finish(self):
        if self.journal.is_main:
            self.journal.fact("clock-readings", self.output.clock.readings)
        for name in self.options["imported"]:
            fields = getattr(sys.modules.get(name), "__dict__", {})
            if "-packages" in str(fields.get("__file__")):
                self.journal.fact("library", [name, str(fields.get("__version__", ""))])
        if self.memory:
            self.memory.finish()
        devices = sys.modules.get(__name__.rpartition(".")[0] + ".devices")
        if devices and devices.gpu_was_used():
            self.journal.fact("gpu")
        for module in list(sys.modules.values()):
            path = vars(module).get("__file__") if isinstance(module, type(sys)) else None
            if isinstance(path, str) and self._is_real_project(os.path.abspath(path)):
                self.journal.fact("imported-real-project", path)

    def _is_real_project(self, path):
        """An import hook, as of an editable install, can lead out of the scratch copy to the other side's code."""
        skipped = [self.settings["workspace"]] + self.options["tool"]
        inside = [project for project in self.settings["projects"] if is_within(path, project)]
        if not inside or "site-packages" in path or any(is_within(path, folder) for folder in skipped):
            return False
        library = os.path.dirname(os.__file__)
        return not is_within(path, library)
