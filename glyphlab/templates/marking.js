// `view` is what the server last showed this window, and `draft` is the mark as the marker wants it.
// A save names the mark and the answer that it was made on, and the server refuses it if either has changed.
"use strict";
const $ = (id) => document.getElementById(id);
const button = (name) => document.querySelector(`[data-do=${name}]`);
const same = (a, b) => JSON.stringify([a?.ticks, a?.comment, a?.answer]) === JSON.stringify([b?.ticks, b?.comment, b?.answer]);
const token = new URLSearchParams(location.search).get("token");
const thisWindow = crypto.randomUUID();
const undos = [];
const trail = [];
let view = { questions: [], question: null, answer: null };
let draft = null;
let refused = null; // this marker's mark, after the server has turned it down
let alarm = ""; // "", "failed", "offline", "stale" or "refused"
let moving = false;
let queue = Promise.resolve();
let typing;

const here = () => ({ question: view.question?.id ?? "", answer: view.answer?.id ?? "" });
const dirty = () => Boolean(view.answer) && !same(draft, view.answer.state);
const inTurn = (work) => (queue = queue.then(work).catch(complain));

async function post(action, body = {}) {
  const response = await fetch(`/api/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify({ window: thisWindow, who: $("who").value, ...here(), ...body }),
    keepalive: action === "leave",
    signal: AbortSignal.timeout(15000),
  }).catch(() => {
    throw new Error("The server does not answer. Is `glyphlab mark` running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function raise(kind, text = "") {
  alarm = kind;
  $("alarm").hidden = !kind;
  if ($("alarm-text").textContent !== text) $("alarm-text").textContent = text;
  const offered = { failed: ["retry", "discard"], stale: ["theirs"], refused: view.answer ? ["mine", "dismiss"] : ["dismiss"] };
  for (const one of $("alarm").querySelectorAll("button")) one.hidden = !offered[kind]?.includes(one.dataset.do);
  drawMark();
}

function complain(error) {
  if (dirty()) raise("failed", `NOT SAVED. ${error.message} Your change is kept here, and is tried again until it is saved.`);
  else if (alarm !== "refused") raise("offline", `${error.message} Nothing is waiting to be saved.`);
}

function tell(text) {
  $("news").hidden = !text;
  $("news").textContent = text;
}

function show(fresh) {
  view = fresh;
  const { question, answer } = view;
  draft = answer && { ...answer.state };
  history.replaceState(null, "", `#${new URLSearchParams(here())}`);
  $("work").hidden = !answer;
  $("task").innerHTML = question?.task ?? "";
  if (answer) {
    $("answer").innerHTML = answer.html || '<p class="muted">No answer was found in this notebook.</p>';
    $("earlier").innerHTML = answer.earlier;
    $("source").textContent = answer.source;
    $("comment").value = draft.comment;
    const line = (html, k) => `<label><input type="checkbox"><span>${html}</span><kbd>${k + 1}</kbd></label>`;
    $("rubric").innerHTML = question.rubric.map(line).join("");
  }
  drawProgress(fresh);
  raise("");
}

// Buttons are reused, so that a redraw takes neither the focus nor a click away.
function drawButtons(parent, items, fill) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  items.forEach((item, k) => fill(parent.children[k] ?? parent.appendChild(document.createElement("button")), item));
}

function drawProgress(fresh) {
  view.questions = fresh.questions;
  drawButtons($("questions"), fresh.questions, (tab, one) => {
    if (!tab.firstChild) tab.innerHTML = '<span></span><progress></progress><span class="muted"></span>';
    const [title, bar, count] = tab.children;
    [title.textContent, bar.max, bar.value, count.textContent] = [one.title, one.total, one.marked, `${one.marked} of ${one.total} marked`];
    tab.setAttribute("aria-current", one.id === here().question);
    tab.onclick = () => go("next", { question: one.id, answer: "" });
  });
  const comments = fresh.question?.comments ?? [];
  if (!$("comments").matches(":hover, :focus-within") || !$("comments").firstChild) {
    drawButtons($("comments"), comments, (chip, text) => {
      chip.textContent = chip.title = text;
      chip.onclick = (event) => event.detail < 2 && change({ comment: [draft.comment.trim(), text].filter(Boolean).join("\n") });
    });
  }
  $("reuse").hidden = !comments.length;
  const blanks = fresh.question?.blanks ?? 0;
  button("blanks").hidden = !blanks;
  button("blanks").textContent = `Give 0 to ${blanks === 1 ? "the blank answer" : `all ${blanks} blank answers`}`;
  const { marked, total } = fresh.questions.find((one) => one.id === here().question) ?? { marked: 0, total: 0 };
  $("place").textContent = `Answer ${fresh.answer?.place ?? "–"} of ${total}`;
  $("adjusted").hidden = !($("adjusted").textContent = fresh.answer?.adjusted ?? "");
  $("lookup").href = `/students?token=${token}`;
  $("shared").hidden = !fresh.answer?.shared;
  $("finished").hidden = Boolean(view.answer);
  $("finished").textContent =
    marked === total
      ? "Every answer to this question is marked. Choose another question, or browse with the arrows."
      : `${total - marked} left, which other windows may have open. Press Enter, or choose the question again, to look for one.`;
  if (fresh.trouble) tell(fresh.trouble);
}

function describe(mark) {
  const points = view.question.points;
  return mark.ticks ? `${points[mark.ticks.length]} of ${points.at(-1)}` : "Not marked";
}

function drawMark() {
  button("undo").disabled = !undos.length;
  button("back").disabled = !trail.length;
  if (dirty()) sessionStorage.unsaved = JSON.stringify({ ...here(), shown: view.answer.shown, was: view.answer.state, now: draft });
  else if (view.question) sessionStorage.removeItem("unsaved");
  if (!view.answer) return;
  $("rubric").querySelectorAll("input").forEach((box, k) => (box.checked = Boolean(draft.ticks?.includes(k))));
  if ($("comment").value !== draft.comment) $("comment").value = draft.comment;
  $("points").textContent = describe(draft);
  $("changed").hidden = !draft.ticks || draft.answer === view.answer.shown;
  const saved = view.answer.who || draft.ticks ? `Saved${view.answer.who ? ` by ${view.answer.who}` : ""}` : "";
  $("state").textContent = !dirty() ? saved : alarm === "failed" ? "NOT SAVED" : "Saving…";
  $("state").className = alarm === "failed" ? "bad" : "muted";
}

function change(parts, delay = 0) {
  if (view.answer && !moving) {
    // A tick is a judgement of the text that is shown. A comment alone is not.
    draft = { ...draft, ...parts, ...("ticks" in parts && { answer: view.answer.shown }) };
    clearTimeout(typing);
    typing = setTimeout(() => inTurn(flush), delay);
  }
  drawMark();
}

function whatChanged(fresh) {
  if (!fresh.answer) return "This answer was withdrawn by a regrade.";
  if (fresh.answer.shown !== view.answer.shown) return "A regrade has changed this answer.";
  return same(fresh.answer.state, view.answer.state) ? "" : `${fresh.answer.who || "Someone"} has changed this mark.`;
}

async function flush() {
  while (dirty()) {
    const fresh = await post("save", { changes: [{ answer: view.answer.id, shown: view.answer.shown, was: view.answer.state, now: draft }] });
    if (!fresh.made.length) return turnedDown(fresh, whatChanged(fresh), draft);
    const [made] = fresh.made;
    const last = undos.at(-1)?.changes;
    const onlyText = (one) => same(one.was, { ...one.now, comment: one.was.comment });
    // One undo takes back a whole comment, not each pause in typing it.
    if (last?.length === 1 && last[0].answer === made.answer && onlyText(last[0]) && onlyText(made)) last[0].now = made.now;
    else undos.push({ question: view.question.id, changes: [made] });
    Object.assign(view.answer, { state: made.now, who: $("who").value });
    drawProgress(fresh);
    raise("");
  }
}

function turnedDown(fresh, why, mine) {
  const lines = mine.ticks?.length ? ` (lines ${mine.ticks.map((k) => k + 1).join(", ")})` : "";
  const yours = `${describe(mine)}${lines}${mine.comment ? `, “${mine.comment}”` : ""}`;
  show(fresh);
  refused = mine;
  raise("refused", `NOT SAVED. ${why} You now see what is stored.\nYours was: ${yours}`);
}

// Runs `work` once all is saved. Until it ends, no key can mark an answer that nobody has seen.
function leaving(work) {
  if (moving) return;
  moving = $("comment").readOnly = true;
  const warned = alarm === "refused";
  inTurn(async () => {
    try {
      await flush();
      if (warned || alarm !== "refused") await work();
    } finally {
      moving = $("comment").readOnly = false;
    }
  });
}

function go(move, to = {}, remember = true) {
  leaving(async () => {
    const from = here();
    const fresh = await post("go", { move, ...to });
    if (remember && from.answer && from.answer !== fresh.answer?.id) trail.push(from);
    document.activeElement.blur();
    tell("");
    show(fresh);
    if ($("work").getBoundingClientRect().top < 0) $("work").scrollIntoView();
  });
}

const actions = {
  all: () => view.answer && change({ ticks: view.question.rubric.map((_, k) => k) }),
  zero: () => change({ ticks: [] }),
  unmark: () => change({ ticks: null }),
  keep: () => draft?.ticks && change({ ticks: draft.ticks }),
  next: () => go("next"),
  previous: () => go(-1),
  following: () => go(1),
  back: () => trail.length && !moving && go(0, trail.pop(), false),
  question() {
    const ids = view.questions.map((one) => one.id);
    go("next", { question: ids[(ids.indexOf(here().question) + 1) % ids.length], answer: "" });
  },
  source() {
    $("answer").hidden = $("source").hidden;
    $("source").hidden = !$("source").hidden;
    button("source").setAttribute("aria-pressed", !$("source").hidden);
  },
  comment: () => $("comment").focus(),
  reuse: () => $("comments").firstChild?.focus(),
  undo: () =>
    leaving(async () => {
      if (!undos.length) return;
      const { question, changes } = undos.at(-1);
      const reversed = changes.map((one) => ({ ...one, was: one.now, now: one.was }));
      const fresh = await post("save", { question, answer: changes[0].answer, changes: reversed });
      undos.pop();
      show(await post("go", { move: 0, question, answer: changes[0].answer }));
      const kept = changes.length - fresh.made.length;
      tell(kept ? `${kept} mark(s) could not be undone, because they have changed since.` : "Undone.");
    }),
  blanks: () =>
    leaving(async () => {
      const fresh = await post("blanks");
      if (fresh.made.length) undos.push({ question: view.question.id, changes: fresh.made });
      show(fresh);
      tell(`${fresh.made.length} blank answer(s) got 0. Undo takes that back.`);
    }),
  retry: () => inTurn(flush),
  discard() {
    draft = { ...view.answer.state };
    raise("");
  },
  theirs: () => leaving(async () => show(await post("look"))),
  mine: () => change({ ticks: refused.ticks, comment: refused.comment }),
  dismiss: () => raise(""),
};
const keys = {
  a: "all", 0: "zero", x: "unmark", k: "keep", enter: "next", n: "next", arrowleft: "previous", arrowright: "following",
  b: "back", q: "question", s: "source", c: "comment", r: "reuse", u: "undo",
};

function tick(line) {
  if (!view.answer || line >= view.question.rubric.length) return;
  const ticks = draft.ticks ?? [];
  change({ ticks: ticks.includes(line) ? ticks.filter((k) => k !== line) : [...ticks, line].sort((a, b) => a - b) });
}

document.addEventListener("click", (event) => {
  const name = event.target.closest("[data-do]")?.dataset.do;
  if (name && event.detail < 2) actions[name](); // a double click is one click
  if (event.detail && event.target.closest("button, summary, [type=checkbox]")) document.activeElement.blur();
});
$("rubric").addEventListener("change", (event) => tick([...$("rubric").querySelectorAll("input")].indexOf(event.target)));
$("comment").addEventListener("input", () => change({ comment: $("comment").value }, 400));
$("who").addEventListener("change", () => (localStorage.marker = $("who").value));
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const held = event.ctrlKey || event.metaKey;
  if (key === "escape") return document.activeElement.blur();
  if (key === "enter" && held) return actions.next();
  const onControl = key === "enter" && event.target.matches("button, summary");
  if (held || event.altKey || onControl || event.target.matches("textarea, [type=text]")) return;
  if (!(key in keys) && !/^[1-9]$/.test(key)) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("arrow")) return;
  if (key in keys) actions[keys[key]]();
  else tick(key - 1);
});
addEventListener("beforeunload", (event) => dirty() && event.preventDefault());
addEventListener("pagehide", () => post("leave").catch(() => {}));

async function start() {
  const unsaved = JSON.parse(sessionStorage.unsaved ?? "null");
  const place = unsaved ?? Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const fresh = await post("go", { move: 0, question: place.question ?? "", answer: place.answer ?? "" });
  show(fresh);
  if (!unsaved) return;
  if (fresh.answer?.id !== unsaved.answer) return turnedDown({ ...fresh, answer: null }, "Your last answer was withdrawn.", unsaved.now);
  Object.assign(view.answer, { shown: unsaved.shown, state: unsaved.was });
  draft = unsaved.now;
  await flush();
}

async function poll() {
  if (!view.question) return start();
  if (dirty()) return alarm === "failed" && flush();
  const fresh = await post("look");
  drawProgress(fresh);
  const news = view.answer && whatChanged(fresh);
  if (alarm !== "refused") raise(news ? "stale" : "", news || "");
}

$("who").value = localStorage.marker ?? $("who").value;
(async function keepLooking() {
  await inTurn(poll);
  setTimeout(keepLooking, 2000);
})();
