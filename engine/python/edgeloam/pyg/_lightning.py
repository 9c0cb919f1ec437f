"""PyG's data modules for Lightning, on the store's own loaders."""

import inspect
from typing import Any

import torch_geometric.data.lightning as lightning

from ._loaders import LinkNeighborLoader, NeighborLoader
from ._sampler import NeighborSampler


def _with_sampler(base: type, name: str, data: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """The base's arguments, with our sampler under `name` where it would make one of PyG's."""
    given = inspect.signature(base).bind(data, *arguments, **options).arguments
    given |= given.pop("kwargs", {})
    if given.get("loader", "neighbor") in ("neighbor", "link_neighbor") and not given.get(name):
        own = given.keys() & inspect.signature(NeighborSampler).parameters.keys() - {"data"}
        given[name] = NeighborSampler(data, **{key: given.pop(key) for key in own})
    return given


class LightningNodeData(lightning.LightningNodeData):  # type: ignore[misc, unused-ignore]
    """As PyG's, but it reads no more of a store than its batches have."""

    def __init__(self, data: Any, *arguments: Any, **options: Any) -> None:
        base = lightning.LightningNodeData
        super().__init__(**_with_sampler(base, "node_sampler", data, arguments, options))

    def dataloader(
        self,
        input_nodes: Any,
        input_time: Any = None,
        input_id: Any = None,
        node_sampler: Any = None,
        **options: Any,
    ) -> Any:
        """A `NeighborLoader`, unless the module was given another kind of sampler."""
        if not isinstance(node_sampler, NeighborSampler):
            return super().dataloader(input_nodes, input_time, input_id, node_sampler, **options)
        options |= {"input_id": input_id, "neighbor_sampler": node_sampler}
        return NeighborLoader(
            self.data, node_sampler.num_neighbors, input_nodes, input_time, **options
        )


class LightningLinkData(lightning.LightningLinkData):  # type: ignore[misc, unused-ignore]
    """As PyG's, but it reads no more of a store than its batches have."""

    def __init__(self, data: Any, *arguments: Any, **options: Any) -> None:
        base = lightning.LightningLinkData
        super().__init__(**_with_sampler(base, "link_sampler", data, arguments, options))

    def dataloader(
        self,
        input_edges: Any,
        input_labels: Any = None,
        input_time: Any = None,
        input_id: Any = None,
        link_sampler: Any = None,
        **options: Any,
    ) -> Any:
        """A `LinkNeighborLoader`, unless the module was given another kind of sampler."""
        inputs = (input_edges, input_labels, input_time)
        if not isinstance(link_sampler, NeighborSampler):
            return super().dataloader(*inputs, input_id, link_sampler, **options)
        options |= {"input_id": input_id, "neighbor_sampler": link_sampler}
        return LinkNeighborLoader(self.data, link_sampler.num_neighbors, *inputs, **options)
