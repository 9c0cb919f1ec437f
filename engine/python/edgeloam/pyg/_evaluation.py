"""Puts the modules that a layer calls into a state in which a part of the graph can be computed."""

import threading
from typing import Any

import torch

_CACHES = ("_cached_edge_index", "_cached_adj_t", "_cached_x")


class Evaluation:
    """Within it, each module that this thread calls is in `eval` mode, and caches no graph.

    A hook finds them, since a layer may be any function.
    """

    def __init__(self, known: list[torch.nn.Module]) -> None:
        self._known = known
        self._earlier: dict[torch.nn.Module, dict[str, Any]] = {}
        self._thread = threading.get_ident()
        self.divides_by_degrees = False
        """Whether a module that does, as `GCNConv`, has run since this was last cleared."""

    def __enter__(self) -> "Evaluation":
        for module in self._known:
            for part in module.modules():
                self._prepare(part)
        self._hook = torch.nn.modules.module.register_module_forward_pre_hook(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        self._hook.remove()
        for module, attributes in self._earlier.items():
            vars(module).update(attributes)

    def _on_call(self, module: torch.nn.Module, _arguments: Any) -> None:
        if threading.get_ident() == self._thread:
            self._prepare(module)
            own = vars(module)
            self.divides_by_degrees |= "cached" in own and bool(own.get("normalize"))

    def _prepare(self, module: torch.nn.Module) -> None:
        if module in self._earlier:
            return
        own, wanted = vars(module), {"training": False, "cached": False, **dict.fromkeys(_CACHES)}
        self._earlier[module] = {name: own[name] for name in wanted if name in own}
        own.update({name: wanted[name] for name in self._earlier[module]})
