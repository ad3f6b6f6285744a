// Places the boxes and arrows that the server wrote. It makes no markup and handles no text.
/* global dagre */
"use strict";

const svg = document.getElementById("graph");
if (svg) {
  const [width, height] = [200, 48];
  const nodes = [...svg.querySelectorAll(".node")];
  const edges = [...svg.querySelectorAll(".edge")];
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  const across = svg.parentElement.clientWidth > 700;
  graph.setGraph({ rankdir: across ? "LR" : "TB", nodesep: 14, ranksep: 36, marginx: 12, marginy: 12 });
  nodes.forEach((_, i) => graph.setNode(String(i), { width, height }));
  edges.forEach((edge, i) => graph.setEdge(edge.dataset.from, edge.dataset.to, {}, String(i)));
  dagre.layout(graph);
  // A long chain reads better down the page than off its side.
  if (across && graph.graph().width > svg.parentElement.clientWidth) {
    const wide = graph.graph().width;
    graph.graph().rankdir = "TB";
    dagre.layout(graph);
    if (graph.graph().width > wide) {
      graph.graph().rankdir = "LR";
      dagre.layout(graph);
    }
  }

  nodes.forEach((node, i) => {
    const { x, y } = graph.node(String(i));
    node.setAttribute("transform", `translate(${x - width / 2} ${y - height / 2})`);
  });
  edges.forEach((edge, i) => {
    const { points } = graph.edge(edge.dataset.from, edge.dataset.to, String(i));
    edge.setAttribute("d", `M${points.map((p) => `${p.x} ${p.y}`).join("L")}`);
  });
  svg.setAttribute("width", graph.graph().width);
  svg.setAttribute("height", graph.graph().height);
  svg.classList.add("placed");

  const root = graph.node(String(nodes.findIndex((node) => node.classList.contains("root"))));
  svg.parentElement.scrollLeft = (root?.x ?? 0) - svg.parentElement.clientWidth / 2;
}
