"""Chronos-2's weights, from a folder or from Hugging Face."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from babe_sim.errors import InputError

REPOSITORY = "amazon/chronos-2"
FILES = ("config.json", "model.safetensors")

ARCHITECTURE = {
    *("chronos_config", "d_ff", "d_kv", "d_model", "feed_forward_proj"),
    *("layer_norm_epsilon", "num_heads", "num_layers", "rope_theta"),
}
"""All that is taken from `config.json`. Other keys can make transformers fetch and run code."""


@lru_cache(maxsize=1)
def pipeline(folder: str | None) -> Any:
    """The model, which all pools of a process share.

    A scenario from anyone may name the folder. `from_pretrained` would follow it to adapters, pickles or
    a download, so the two files are read here.
    """
    config, weights = _downloaded() if folder is None else _found(Path(folder).expanduser())

    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model, Chronos2Pipeline
    from safetensors.torch import load_file

    try:
        sizes = {key: value for key, value in json.loads(config.read_bytes()).items() if key in ARCHITECTURE}
        with torch.random.fork_rng(devices=[]):  # A user's own model may rely on torch's random numbers.
            model = Chronos2Model(Chronos2CoreConfig(**sizes))
        model.load_state_dict(load_file(weights))
    except Exception as error:  # The libraries meet a wrong file with errors of many kinds.
        raise InputError(
            f"{config.parent} does not hold a Chronos-2 model ({_gist(error)}). "
            f"Put {' and '.join(FILES)} from {REPOSITORY} there."
        ) from error
    return Chronos2Pipeline(model.eval())


def _found(folder: Path) -> list[Path]:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(
            f"[chronos] folder: {folder} has no {' or '.join(missing)}. Name a folder that holds "
            f"{' and '.join(FILES)}, or leave the key out to download {REPOSITORY}."
        )
    return [folder / name for name in FILES]


def _downloaded() -> list[Path]:
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(REPOSITORY, name)) for name in FILES]
    except Exception as error:  # Those of the disk, the hub and its HTTP client share no other base.
        raise InputError(
            f"Could not download {REPOSITORY} from Hugging Face ({_gist(error)}). Try again when online, or "
            f"put its {' and '.join(FILES)} in a folder, and name that as `folder` under [chronos]."
        ) from error


def _gist(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".:") or type(error).__name__
