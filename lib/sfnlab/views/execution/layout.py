"""Asks Graphviz where boxes, arrows and labels go. It is given only their sizes, and no text."""

import functools
import threading
from typing import NamedTuple

lazy import pygraphviz

Point = tuple[float, float]
Size = tuple[float, float]
POINTS_PER_INCH = 72
SPACING = "nodesep=0.22; ranksep=0.2"
CURVED, STRAIGHT = "nslimit=20", "nslimit=1; mclimit=0.1; splines=line"
FEW_LINKS = 80
# Graphviz can take minutes to curve arrows whose lengths add up to more than this many points.
MOST_CURVED = 70_000
_lock = threading.Lock()  # Graphviz is not thread-safe, and live pictures are drawn by threads


class Link(NamedTuple):
    source: int
    target: int
    label: Size | None = None
    weight: int = 1  # a heavier link is kept shorter and straighter


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points for each Bézier segment
    tip: Point
    label: Point | None


class Layout(NamedTuple):
    width: float
    height: float
    centres: list[Point]
    routes: list[Route]


@functools.lru_cache(maxsize=256)
def arrange(boxes: tuple[Size, ...], links: tuple[Link, ...]) -> Layout:
    """Top to bottom, from the first box on."""
    if len(links) > FEW_LINKS:
        rough = _lay_out(boxes, links, STRAIGHT)
        if sum(abs(route.tip[1] - route.curve[0][1]) for route in rough.routes) > MOST_CURVED:
            return rough
    return _lay_out(boxes, links, CURVED)


def _lay_out(boxes: tuple[Size, ...], links: tuple[Link, ...], effort: str) -> Layout:
    lines = [SPACING, effort, 'node [shape=box, fixedsize=true, label=""]', "edge [arrowsize=0.7]"]
    lines += [
        f"{index} [width={width / POINTS_PER_INCH:.3f}, height={height / POINTS_PER_INCH:.3f}]"
        for index, (width, height) in enumerate(boxes)
    ]
    lines += [
        f"{link.source} -> {link.target} [id={index}, weight={link.weight}{_space(link.label)}]"
        for index, link in enumerate(links)
    ]
    with _lock:
        graph = pygraphviz.AGraph(string="digraph {" + ";".join(lines) + "}")
        graph.layout("dot")
        _, _, width, height = map(float, graph.graph_attr["bb"].split(","))
        centres = [str(graph.get_node(index).attr["pos"]) for index in range(len(boxes))]
        edges = sorted((int(e.attr["id"]), e.attr["pos"], e.attr["lp"]) for e in graph.edges())
        graph.close()

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), height - float(y)

    routes = []
    for _, spline, label in edges:
        tip, *curve = map(point, spline.split()) if spline else [(0.0, 0.0)] * 2
        routes.append(Route(curve, tip, point(label) if label else None))
    return Layout(width, height, [point(centre) for centre in centres], routes)


def _space(size: Size | None) -> str:
    """An empty table as a label, so that Graphviz needs no fonts."""
    if not size:
        return ""
    table = (
        f'border="0" cellpadding="0" cellspacing="0" width="{size[0]:.0f}" height="{size[1]:.0f}"'
    )
    return f", label=<<table {table}><tr><td></td></tr></table>>"
