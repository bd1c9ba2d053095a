"""torchvision 0.2.0 under PyTorch 0.3, and 0.2.1 under 0.4."""

from typing import Any

from ...runtime.importing import when_imported
from . import data_sets, draws, images, models, normalize


def _restore(torchvision: Any) -> None:
    if hasattr(getattr(torchvision, "models", None), "get_model_weights"):  # else a project's own copy
        for area in (data_sets, draws, images, models, normalize):
            area.restore(torchvision)


when_imported("torchvision", _restore)
