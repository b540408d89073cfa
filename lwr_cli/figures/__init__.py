"""Models -> matplotlib figures. There is no pyplot state, and no display is needed."""
