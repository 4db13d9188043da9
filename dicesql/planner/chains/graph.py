"""Questions about which states lead to which. They steer the plan, and never touch a weight."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeAlias, TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)
Edges: TypeAlias = Mapping[Vertex, Collection[Vertex]]


def components(edges: Edges[Vertex]) -> list[list[Vertex]]:
    """The strongly connected components, each before all those that it leads to. This is Kosaraju's algorithm."""
    sources, seen = reversed_edges(edges), set[Vertex]()
    found: list[list[Vertex]] = []
    for root in reversed(_finishing_order(edges)):
        if root in seen:
            continue
        seen.add(root)
        found.append([root])
        for vertex in found[-1]:  # grows
            new = [source for source in sources.get(vertex, ()) if source not in seen]
            seen.update(new)
            found[-1] += new
    return found


def _finishing_order(edges: Edges[Vertex]) -> list[Vertex]:
    """Depth first, on a stack of our own."""
    order: list[Vertex] = []
    seen: set[Vertex] = set()
    for root in edges:
        stack = [] if root in seen else [(root, iter(edges[root]))]
        seen.add(root)
        while stack:
            for target in stack[-1][1]:
                if target not in seen:
                    seen.add(target)
                    stack.append((target, iter(edges.get(target, ()))))
                    break
            else:
                order.append(stack.pop()[0])
    return order


def has_cycle(edges: Edges[Vertex]) -> bool:
    return any(len(members) > 1 or members[0] in edges.get(members[0], ()) for members in components(edges))


def reversed_edges(edges: Edges[Vertex]) -> dict[Vertex, set[Vertex]]:
    sources: dict[Vertex, set[Vertex]] = {}
    for vertex, targets in edges.items():
        for target in targets:
            sources.setdefault(target, set()).add(vertex)
    return sources


def elimination_rounds(edges: Edges[int], vertices: Iterable[int], budget: float) -> dict[int, int] | None:
    """A round for taking out each vertex, with no two neighbours in one; None if that handles more edges than `budget`.

    Taking one out joins each of its sources to each of its targets. Those that make the fewest new edges go first.
    """
    out = {vertex: set(targets) - {vertex} for vertex, targets in edges.items()}
    into, left = reversed_edges(out), set(vertices)
    schedule: dict[int, int] = {}
    for round in itertools.count():
        if not left:
            break
        fill = {vertex: len(out[vertex]) * len(into.get(vertex, ())) for vertex in left}
        batch = _cheap_and_apart(fill, out, into)
        budget -= sum(map(len, out.values())) + sum(fill[vertex] for vertex in batch)
        if budget < 0:
            return None
        for vertex in batch:
            _take_out(vertex, out, into)
        schedule |= dict.fromkeys(batch, round)
        left -= set(batch)
    return schedule


def _cheap_and_apart(fill: Mapping[int, int], out: Edges[int], into: Edges[int]) -> list[int]:
    cheap = 2 * min(fill.values()) + 4  # a little more than the least, so that there are few rounds
    batch, blocked = [], set[int]()
    for vertex in sorted(fill, key=lambda vertex: (fill[vertex], vertex)):
        if vertex not in blocked and fill[vertex] <= cheap:
            batch.append(vertex)
            blocked.update(out[vertex], into.get(vertex, ()))
    return batch


def _take_out(vertex: int, out: dict[int, set[int]], into: dict[int, set[int]]) -> None:
    targets, sources = out.pop(vertex), into.pop(vertex, set())
    for source in sources:
        out[source] = (out[source] | targets) - {vertex, source}
    for target in targets:
        into[target] = (into[target] | sources) - {vertex, target}
