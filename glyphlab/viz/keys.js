// Keeps JupyterLab's one-key shortcuts out of an interactive, and keeps the focus where a student expects it.
const CONTROL = ".noUi-handle, select, input, [role=checkbox][tabindex='0'], .jupyter-button";

function guard(box, signal) {
  const cell = box.closest(".jp-Cell");
  const listen = (target, type, handler, capture = false) => target.addEventListener(type, handler, { signal, capture });

  // Running, saving and leaving are still the notebook's. Ctrl with another key could cut or undo a cell.
  const keep = (event) => {
    const modified = event.ctrlKey || event.metaKey;
    const runs = event.key === "Enter" && (event.shiftKey || modified);
    if (!runs && event.key !== "Escape" && !(modified && event.key === "s")) event.stopPropagation();
  };
  listen(box, "keydown", keep);

  // A click on a slider's track or on the picture would leave the focus on the cell.
  box.tabIndex = -1;
  let pressed = null;
  listen(document, "pointerdown", ({ target }) => (pressed = box.contains(target) ? target : null), true);
  const takeFocus = () => {
    if (!pressed || box.contains(document.activeElement)) return;
    (pressed.closest(".widget-slider")?.querySelector(CONTROL) ?? box).focus({ preventScroll: true });
  };
  listen(document, "pointerup", takeFocus, true);

  // Shift+Enter has moved on to the next cell, from where Tab would never come back.
  let fresh = true;
  const enter = (event) => {
    if (fresh && event.key === "Tab" && !event.shiftKey && [cell, cell?.nextElementSibling].includes(event.target)) {
      event.preventDefault();
      event.stopPropagation();
      box.querySelector(CONTROL).focus();
    }
    fresh &&= !box.contains(document.activeElement);
  };
  listen(document, "keydown", enter, true);

  // "Run this chapter" jumps to the chapter's end. Go back to where it was clicked.
  if (cell?.dataset.glyphlabWoken) {
    delete cell.dataset.glyphlabWoken;
    cell.focus({ preventScroll: true });
    cell.scrollIntoView();
  }
}

function render({ el }) {
  const shown = new AbortController();
  const untilShown = setInterval(() => {
    if (!el.isConnected) return;
    clearInterval(untilShown);
    guard(el.closest(".glyphlab-interactive"), shown.signal);
  }, 50);
  return () => (clearInterval(untilShown), shown.abort());
}

export default { render };
