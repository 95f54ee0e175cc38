"""DINOv2-small as a filter: a vector for each 14 px patch of a picture, computed by ONNX Runtime."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from turnsight_imaging.arrays import Array

PATCH_PX = 14
WIDTH = 384
"""The length of a patch's vector in one layer."""

_HEADS = 6
# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_WEIGHT_STEPS = 64
_MEAN_BGR, _SPREAD_BGR = np.array([103.53, 116.28, 123.675]), np.array([57.375, 57.12, 58.395])
_MICROSOFT = "com.microsoft"


class Dinov2:
    """The network's first layers, with 7-bit weights.

    Args:
        weights: The arrays of its safetensors file, by name.
        layers: After which layers, counted from 1, the patches' vectors are read.
        threads: How many cores it may use.
    """

    def __init__(self, weights: Mapping[str, Array], layers: Sequence[int], threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin, and take the cores from NumPy and from other nodes.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(_graph(weights, layers), options, ["CPUExecutionProvider"])
        kernels = weights["embeddings.patch_embeddings.projection.weight"][:, ::-1] / _SPREAD_BGR[:, None, None]
        self._kernels = kernels.transpose(2, 3, 1, 0).reshape(-1, WIDTH).astype(np.float32)
        bias = weights["embeddings.patch_embeddings.projection.bias"] - kernels.sum((2, 3)) @ _MEAN_BGR
        places = weights["embeddings.position_embeddings"][0]
        self._first = weights["embeddings.cls_token"][0] + places[0]
        side = round((len(places) - 1) ** 0.5)
        self._places = (places[1:] + bias).reshape(side, side, WIDTH).astype(np.float32)
        self._places_for = cache(self._resized_places)

    def __call__(self, picture: Array) -> Array:
        """(rows, columns, layers x WIDTH): the normalised vectors of a BGR picture that is whole patches in size."""
        rows, columns = picture.shape[0] // PATCH_PX, picture.shape[1] // PATCH_PX
        patches = picture.reshape(rows, PATCH_PX, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
        tokens = patches.astype(np.float32) @ self._kernels + self._places_for(rows, columns)
        (vectors,) = self._session.run(None, {"tokens": np.concatenate([self._first, tokens])[None]})
        return np.asarray(vectors[0, 1:].reshape(rows, columns, -1))

    def _resized_places(self, rows: int, columns: int) -> Array:
        planes = [
            cv2.resize(each, (columns, rows), interpolation=cv2.INTER_CUBIC) for each in self._places.T.swapaxes(1, 2)
        ]
        return np.stack(planes, axis=-1).reshape(-1, WIDTH)


def _graph(weights: Mapping[str, Array], layers: Sequence[int]) -> bytes:
    """The transformer as an ONNX model, from `tokens` (1, N, WIDTH) to their vectors in some layers."""
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []
    constants: list[Any] = []

    def node(kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                constants.append(numpy_helper.from_array(each, f"constant{len(constants)}"))
            names.append(each if isinstance(each, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def normalised(value: str, name: str) -> str:
        return node("LayerNormalization", value, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=1e-6)

    def linear(value: str, name: str, gain: Array | float = 1.0) -> str:
        matrix = weights[f"{name}.weight"].T * gain
        step = np.abs(matrix).max(0) / _WEIGHT_STEPS + 1e-12
        whole = np.rint(matrix / step).astype(np.int8)
        return node("DynamicQuantizeMatMul", value, whole, step, "", weights[f"{name}.bias"] * gain, domain=_MICROSOFT)

    value, read = "tokens", []
    for index in range(max(layers)):
        name = f"encoder.layer.{index}"
        first = normalised(value, f"{name}.norm1")
        parts = (linear(first, f"{name}.attention.attention.{part}") for part in ("query", "key", "value"))
        mixed = node("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_MICROSOFT)
        value = node(
            "Add", value, linear(mixed, f"{name}.attention.output.dense", weights[f"{name}.layer_scale1.lambda1"])
        )
        wide = node("Gelu", linear(normalised(value, f"{name}.norm2"), f"{name}.mlp.fc1"), domain=_MICROSOFT)
        value = node("Add", value, linear(wide, f"{name}.mlp.fc2", weights[f"{name}.layer_scale2.lambda1"]))
        if index + 1 in layers:
            read.append(node("LayerNormalization", value, np.ones(WIDTH, np.float32), epsilon=1e-6))
    ends = (
        [helper.make_tensor_value_info(each, TensorProto.FLOAT, [1, "N", None if each != "tokens" else WIDTH])]
        for each in ("tokens", node("Concat", *read, axis=-1))
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(
        helper.make_graph(nodes, "dinov2", *ends, constants), opset_imports=operators, ir_version=8
    )
    return bytes(model.SerializeToString())
