const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el, signal }) {
  const name = model.get("description");
  el.classList.add("glyphlab-painter");
  const heading = add(el, "div", { className: "heading" });
  add(heading, "strong", { textContent: name });
  const clear = add(heading, "button", { textContent: "Clear", ariaLabel: `Clear ${name}` });
  const grid = add(el, "div", { className: "grid", role: "group", ariaLabel: name });
  grid.style.setProperty("--columns", model.get("value")[0].length);

  let ink = null; // what a drag paints: 1, 0, or null between drags
  const save = (mask) => {
    model.set("value", mask);
    model.save_changes();
  };
  const paint = (r, c, value) => save(model.get("value").with(r, model.get("value")[r].with(c, value)));
  const opposite = (r, c) => 1 - model.get("value")[r][c];

  const cells = model.get("value").map((line, r) =>
    line.map((_, c) => {
      const cell = add(grid, "div", { role: "checkbox", ariaLabel: `${name}, row ${r}, column ${c}` });
      cell.tabIndex = r || c ? -1 : 0;
      cell.onpointerdown = (event) => {
        cell.releasePointerCapture(event.pointerId); // lets a finger drag on to other cells
        paint(r, c, (ink = opposite(r, c)));
      };
      cell.onpointerenter = (event) => {
        if (ink !== null && event.buttons) paint(r, c, ink);
      };
      cell.onkeydown = (event) => {
        const step = STEPS[event.key];
        if (step) cells[r + step[0]]?.[c + step[1]]?.focus();
        else if (event.key === " " || event.key === "Enter") paint(r, c, opposite(r, c));
        else return;
        event.preventDefault();
      };
      // One tab stop for the whole grid: the cell that was last in focus.
      cell.onfocus = () => cells.flat().forEach((other) => (other.tabIndex = other === cell ? 0 : -1));
      return cell;
    }),
  );

  const show = () =>
    model.get("value").forEach((line, r) => line.forEach((on, c) => (cells[r][c].ariaChecked = String(on === 1))));
  clear.onclick = () => save(model.get("value").map((line) => line.map(() => 0)));
  window.addEventListener("pointerup", () => (ink = null), { signal });
  model.on("change:value", show);
  show();
}

export default { render };
