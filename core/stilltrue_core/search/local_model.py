"""A sentence-embedding model run in this process, from a folder or the Hugging Face cache."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stilltrue_core.errors import Unavailable

MAX_TOKENS = 256
DOWNLOAD_PATIENCE = 5.0
"""Seconds from the start of a download during which callers wait for it."""
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"


class _Files(NamedTuple):
    tokenizer: str
    weights: str


class LocalModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._runtime: _Runtime | None = None
        self._download: Future[_Files] | None = None
        self._patient_until = 0.0

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            with self._lock:
                self._runtime = self._runtime or _Runtime(self._files())
            # One at a time: quantisation scales by the batch, so neighbours would shift a vector.
            return np.stack([self._runtime.encode(text) for text in texts])
        except Unavailable:
            raise
        except Exception as error:  # onnxruntime and tokenizers share no narrower base.
            raise Unavailable(f"Cannot run the embedding model {self._name}: {error}") from error

    def _files(self) -> _Files:
        folder = Path(self._name).expanduser()
        if folder.is_dir() or folder.is_absolute():
            return _in_folder(folder)
        if self._download is None:
            try:
                return _from_hub(self._name, cached_only=True)
            except OSError:
                self._download = self._start_download()
        try:
            return self._download.result(max(self._patient_until - time.monotonic(), 0))
        except TimeoutError:
            raise Unavailable(f"The embedding model {self._name} is still downloading.") from None
        finally:
            if self._download.done():
                self._download = None

    def _start_download(self) -> Future[_Files]:
        outcome: Future[_Files] = Future()

        def fetch() -> None:
            try:
                outcome.set_result(download(self._name))
            except Exception as error:
                cause = (
                    f"Cannot download the embedding model {self._name} ({type(error).__name__})."
                )
                outcome.set_exception(
                    Unavailable(f"{cause} STILLTRUE_EMBEDDER_MODEL may also name a folder.")
                )

        # Only the first attempt is waited for: a machine with no network must not stall each time.
        self._patient_until = self._patient_until or time.monotonic() + DOWNLOAD_PATIENCE
        threading.Thread(target=fetch, name="embedding-download", daemon=True).start()
        return outcome


def download(name: str) -> _Files:
    """Bring a model into the Hugging Face cache, however long that takes."""
    return _from_hub(name, cached_only=False)


def _in_folder(folder: Path) -> _Files:
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise Unavailable(f"{folder} must hold {TOKENIZER} and one of {', '.join(WEIGHTS)}.")
    return _Files(str(folder / TOKENIZER), str(weights))


def _from_hub(name: str, *, cached_only: bool) -> _Files:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = hf_hub_download(name, TOKENIZER, local_files_only=cached_only)
    for weights in WEIGHTS:
        try:
            return _Files(tokenizer, hf_hub_download(name, weights, local_files_only=cached_only))
        except EntryNotFoundError:
            continue
    raise FileNotFoundError(f"{name} has no ONNX weights")


class _Runtime:
    def __init__(self, files: _Files) -> None:
        # Read once, as the library starts.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        [[states]] = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        return np.asarray(states.mean(axis=0) if states.ndim == 2 else states, dtype=np.float32)
