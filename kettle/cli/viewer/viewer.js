// Draws the runs. Text from the log only ever becomes a text node, never HTML.
"use strict";

const { runs, badLine, tones } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const RUNS_AT_ONCE = 50, STEPS_AT_ONCE = 200, OPEN_UP_TO = 3;
const LINE = 0, KIND = 1, TOOL = 3; // a step is [line, kind, label, tool, text, note, time]
const VIEWS = {
  "All": null,
  "Denied": ["denied"],
  "Asked a person": ["asked"],
  "Failures": ["failed", "damage"],
  "Not done": ["unfinished"],
};
const isStep = Array.isArray;
const number = (value) => value.toLocaleString("en");
const highestCost = runs.reduce((highest, run) => Math.max(highest, run.cost), 0);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

// Notes on each run what it and its child runs hold, so that filtering need not look inside.
function survey(run) {
  Object.assign(run, { kinds: new Set(), tools: new Set(), denied: 0, lastLine: 0 });
  if (run.id && run.status !== "done") run.kinds.add("unfinished");
  for (const item of run.items) {
    if (isStep(item)) {
      run.kinds.add(item[KIND]);
      if (item[TOOL]) run.tools.add(item[TOOL]);
      if (item[KIND] === "denied") run.denied += 1;
    } else {
      survey(item);
      item.kinds.forEach((kind) => run.kinds.add(kind));
      item.tools.forEach((tool) => run.tools.add(tool));
      run.denied += item.denied;
    }
    run.lastLine = Math.max(run.lastLine, isStep(item) ? item[LINE] : item.lastLine);
  }
}

function textOf(item) {
  if (isStep(item)) return item.slice(2, 6).join(" ").toLowerCase();
  item.text ??= `${item.id} ${item.agent} ${item.time} `.toLowerCase() + item.items.map(textOf).join("\n");
  return item.text;
}

const holds = (item, test) => (isStep(item) ? test(item) : item.items.some((i) => holds(i, test)));
const isInView = (run, kinds) => !kinds || kinds.some((kind) => run.kinds.has(kind));
const isBad = (step) => step[LINE] === badLine;

// Draws `size` items from `start`, with buttons for those before and after.
function drawSome(box, items, draw, size, start) {
  const slice = (from, to) => items.slice(from, to).map(draw);
  const more = (from, to, isEarlier) => {
    if (from >= to) return [];
    const button = make("button", "more", `Show ${isEarlier ? "earlier" : "more"} (${number(to - from)})`);
    button.addEventListener("click", () => {
      const split = isEarlier ? Math.max(from, to - size) : Math.min(to, from + size);
      const drawn = isEarlier ? slice(split, to) : slice(from, split);
      if (isEarlier) button.replaceWith(...more(from, split, true), ...drawn);
      else button.replaceWith(...drawn, ...more(split, to, false));
      focusOn(drawn[0]);
    });
    return [button];
  };
  const end = start + size;
  box.replaceChildren(...more(0, start, true), ...slice(start, end), ...more(end, items.length, false));
}

function focusOn(element) {
  const target = element.querySelector("summary") ?? Object.assign(element, { tabIndex: -1 });
  target.focus();
}

// The first item of a long list to draw, so that the one that is sought is on the page.
function startFor(items, isSought, size) {
  const index = items.findIndex((item) => holds(item, isSought));
  return index < size ? 0 : index - 3;
}

function drawText(text) {
  const LONG = 600;
  if (text.length <= LONG) return make("span", "words", text);
  const words = make("span", "words", text.slice(0, LONG));
  const button = make("button", "rest", `Show ${number(text.length - LONG)} more characters`);
  button.addEventListener("click", () => {
    words.textContent = text;
    focusOn(words);
  });
  words.append("\u2026 ", button);
  return words;
}

function drawStep(step, isFound) {
  const [line, kind, label, tool, text, note, time] = step;
  const body = make("div", "body", tool && make("code", "tool", tool), tool && " ", drawText(text));
  if (note) body.append(make("div", "note", drawText(note)));
  const badge = make("span", `badge ${tones[kind]}`, label);
  const row = make("div", `step ${kind}`, make("span", "line", `${line}`), badge, body, make("span", "time", time));
  row.classList.toggle("found", isFound);
  if (isBad(step)) {
    row.id = "first-bad-line";
    row.prepend(make("strong", "flag", `Line ${line}: not verified from here on`));
  }
  return row;
}

function drawSummary(run, isChild) {
  if (!run.id) return make("summary", "", make("span", "badge warn state", "note"), make("span", "title", "About the log itself"));
  const about = [isChild && "Child run", run.agent, `${run.time} UTC`, run.id, run.parent && `child of ${run.parent}`];
  const bar = Object.assign(make("meter"), { value: run.cost / highestCost || 0, ariaHidden: "true" });
  return make("summary", "",
    make("span", `badge state ${run.status === "done" ? "good" : "warn"}`, run.status),
    make("span", "title", run.task || "(no task in this log)"),
    make("span", "about", about.filter(Boolean).join(" \u00b7 ")),
    make("span", "flags",
      run.denied && make("span", "badge bad", `${number(run.denied)} denied`),
      run.kinds.has("failed") && make("span", "badge warn", "a call failed"),
      badLine && run.lastLine >= badLine && make("span", "badge unverified", "not verified")),
    make("span", "cost", `$${run.cost}`, highestCost && bar));
}

// A run's steps are drawn when it is first opened. `look` says which steps the reader is after.
function drawRun(run, look, isOpen, isChild) {
  const steps = make("div", "steps");
  const details = make("details", `run${run.denied ? " has-denial" : ""}`, drawSummary(run, isChild), steps);
  const draw = (item) => (isStep(item) ? drawStep(item, look.isFound(item)) : drawRun(item, look, true, true));
  const fill = () => {
    if (steps.hasChildNodes()) return;
    drawSome(steps, run.items, draw, STEPS_AT_ONCE, startFor(run.items, look.isSought, STEPS_AT_ONCE));
    if (run.id && run.status === "no end") steps.append(make("p", "muted", "The run is still going, or it was killed."));
  };
  details.addEventListener("toggle", fill);
  details.open = isOpen;
  if (isOpen) fill();
  return details;
}

function show(toBadLine) {
  const { words, tool, order, view } = Object.fromEntries(new FormData(form));
  const terms = words.toLowerCase().split(/\s+/).filter(Boolean), kinds = VIEWS[view];
  const shown = runs.filter((run) =>
    isInView(run, kinds) && (!tool || run.tools.has(tool)) && terms.every((term) => textOf(run).includes(term)));
  if (order === "newest") shown.reverse();
  if (order === "cost") shown.sort((a, b) => b.cost - a.cost);
  const isFound = (step) => terms.some((term) => textOf(step).includes(term));
  const isPicked = (step) => (!kinds || kinds.includes(step[KIND])) && (!tool || step[TOOL] === tool);
  const look = { isFound, isSought: toBadLine ? isBad : terms.length ? isFound : isPicked };
  const draw = (run) => drawRun(run, look, shown.length <= OPEN_UP_TO || holds(run, isBad), false);
  const start = toBadLine ? startFor(shown, isBad, RUNS_AT_ONCE) : 0;
  drawSome(document.getElementById("runs"), shown, draw, RUNS_AT_ONCE, start);
  document.getElementById("found").textContent =
    shown.length ? `Showing ${number(shown.length)} of ${number(runs.length)}` : "No run matches";
}

function setUpFilters() {
  for (const [name, kinds] of Object.entries(VIEWS)) {
    const count = runs.filter((run) => isInView(run, kinds)).length;
    const radio = Object.assign(make("input", "unseen"), { type: "radio", name: "view", value: name, defaultChecked: !kinds });
    if (count || !kinds) document.getElementById("views").append(make("label", "", radio, `${name} `, make("b", "", number(count))));
  }
  const tools = [...new Set(runs.flatMap((run) => [...run.tools]))].sort();
  // A model can make up any number of names. The search finds those that the list leaves out.
  form.elements.tool.append(...tools.slice(0, 500).map((tool) => new Option(tool.slice(0, 64), tool)));
  form.addEventListener("input", () => show(false));
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === form.elements.words) return;
    event.preventDefault();
    form.elements.words.focus();
  });
}

function setUpJump() {
  const button = document.getElementById("jump");
  button.hidden = !badLine || !runs.some((run) => holds(run, isBad));
  button.addEventListener("click", () => {
    form.reset();
    show(true);
    const row = document.getElementById("first-bad-line");
    focusOn(row);
    row.scrollIntoView({ block: "center" });
  });
}

runs.forEach(survey);
setUpFilters();
setUpJump();
show(false);
