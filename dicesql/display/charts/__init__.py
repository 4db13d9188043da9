"""Choose a chart, and draw it."""
