"""Writing an ONNX graph, with matrix products in 8 bits."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from onnx import helper, numpy_helper

# The name of a value in the graph, or a constant.
Value: TypeAlias = str | np.ndarray | list[int]

Weights: TypeAlias = Callable[[str], np.ndarray]

_MICROSOFT = "com.microsoft"
_FUSED = "DynamicQuantizeMatMul", "MultiHeadAttention", "BiasGelu"
# With all 8 bits in the weights, sums would saturate on x86 CPUs that lack VNNI.
_WEIGHT_LEVELS = 63


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def several(self, operator: str, count: int, *inputs: Value, **attributes: Any) -> list[str]:
        outputs = [f"{operator}{len(self._nodes)}_{index}" for index in range(count)]
        domain = _MICROSOFT if operator in _FUSED else ""
        names = [x if isinstance(x, str) else self._constant(np.asarray(x)) for x in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        """`weight` is (outputs, inputs). The input's scale is found anew in each call."""
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_LEVELS
        levels = np.rint(weight / scale[:, None]).astype(np.int8).T
        return self("DynamicQuantizeMatMul", x, levels, scale, "", "" if bias is None else bias)

    def rowwise_linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """For the output of a GELU, in which a few frames are far larger than the others."""
        peak = self("Max", self("ReduceMax", x, [-1]), np.array(0.5, np.float32))
        product = self.linear(self("Mul", x, self("Reciprocal", peak)), weight)
        return self("Add", self("Mul", product, peak), bias)

    def float_linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self("Add", self("MatMul", x, weight.T), bias)

    def serialized(
        self, inputs: Mapping[str, type], outputs: list[str], metadata: Mapping[str, str]
    ) -> bytes:
        """`inputs` gives each one's type. The outputs are float32, and any shape will do."""

        def described(name: str, dtype: type = np.float32) -> Any:
            kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            return helper.make_tensor_value_info(name, kind, None)

        ends = [described(*item) for item in inputs.items()], list(map(described, outputs))
        graph = helper.make_graph(self._nodes, "phoneslu", *ends, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()


def under(weights: Weights, prefix: str) -> Weights:
    return lambda name: weights(prefix + name)


def weight_and_bias(weights: Weights, name: str) -> tuple[np.ndarray, np.ndarray]:
    return weights(f"{name}.weight"), weights(f"{name}.bias")


def windows_of(g: Graph, x: str, size: int, stride: int, padding: int) -> str:
    """Each frame beside its neighbours, so that a convolution is a matrix product."""
    padded = g("Pad", x, [0, padding, 0, 0, padding, 0])
    ends = [*([shift - size + 1] for shift in range(size - 1)), [2**31]]
    shifted = [g("Slice", padded, [shift], end, [1], [stride]) for shift, end in enumerate(ends)]
    return g("Concat", *shifted, axis=2)


def flat_kernel(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(0, 2, 1).reshape(len(kernel), -1)
