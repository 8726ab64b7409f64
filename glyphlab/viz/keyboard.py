"""Keeps JupyterLab's shortcuts out of the controls."""

import anywidget


class KeepKeys(anywidget.AnyWidget):
    """Invisible. Without it, an arrow key in a menu moves to the next cell and leaves the menu unchanged."""

    _esm = """
    const keep = (event) => {
      if (event.key.startsWith("Arrow") || event.key === " " || (event.key === "Enter" && !event.shiftKey))
        event.stopPropagation();
    };
    export default {
      render({ signal }) {
        const guard = ({ target }) => target.closest?.(".glyphlab-interactive")?.addEventListener("keydown", keep);
        document.addEventListener("focusin", guard, { signal });
      },
    };
    """
