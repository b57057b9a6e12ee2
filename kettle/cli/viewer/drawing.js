// Draws the runs. Text from the log only ever becomes a text node, never HTML.
"use strict";

const { runs, badLine, tones } = JSON.parse(document.getElementById("data").textContent);
const STEPS_AT_ONCE = 200;
// A run's items are its steps and its child runs. A run is an object, and a step is a list:
// [line, kind, label, tool, text, note, time, ...changes].
const LINE = 0, KIND = 1, TOOL = 3;
const MONEY_NOTES = {
  "real": "real money",
  "simulated": "simulated, not charged",
  "replayed": "replayed, not charged",
  "free": "free",
  "real or simulated": "real or simulated: the log does not say",
};
const isStep = Array.isArray;
const holds = (item, test) => (isStep(item) ? test(item) : item.items.some((i) => holds(i, test)));
const isBad = (step) => step[LINE] === badLine;
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const highestCost = runs.reduce((highest, run) => Math.max(highest, run.cost), 0);

// Children that are false, 0 or empty are left out, so a caller can write `isSo && child`.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

const badge = (tone, text) => make("span", `badge ${tone}`, text);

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

// Says where to start drawing a long list, so that the item that is sought is on the page.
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
  const [line, kind, label, tool, text, note, time, ...changes] = step;
  const body = make("div", "body", tool && make("code", "tool", tool), tool && " ", drawText(text));
  if (note) body.append(make("div", "note", drawText(note)));
  body.append(...changes.map((change) => make("div", "change", drawText(change))));
  const row = make("div", `step ${kind.replace(" ", "-")}`,
    make("span", "line", `${line}`), badge(tones[kind], label), body, make("span", "time", time));
  row.classList.toggle("found", isFound);
  if (isBad(step)) {
    row.id = "first-bad-line";
    row.prepend(make("strong", "flag", `Line ${line}: not verified from here on`));
  }
  return row;
}

function drawFlags(run) {
  const { denied, refused } = run.counts;
  return make("span", "flags",
    denied && badge("bad", `${number(denied)} denied`),
    refused && badge("bad", `${number(refused)} refused`),
    run.kinds.has("withheld") && badge("bad", "a tool changed"),
    run.kinds.has("held") && badge("warn", "held for a person"),
    ...run.answers.slice(0, 10).map(([isYes, person]) =>
      badge(isYes ? "good" : "bad", `${isYes ? "approved" : "rejected"} by ${person}`)),
    run.kinds.has("failed") && badge("warn", "a call failed"),
    run.isBeforeReset && badge("", "before a reset"),
    badLine && run.lastLine >= badLine && badge("unverified", "not verified"));
}

// A guard's sessions all have the same task and ending, so their calls must tell them apart.
function callsOf(run) {
  const calls = run.counts["tool calls"];
  return !run.counts["model calls"] && calls && `${count(calls, "call")}: ${[...run.tools].slice(0, 20).join(", ")}`;
}

// A run that handed work on may answer no more than "Sorted.", so its last child's outcome follows.
function drawOutcome(run) {
  const child = run.items.findLast((item) => !isStep(item));
  const text = [callsOf(run), run.outcome, child && `${child.agent}: ${child.outcome}`].filter(Boolean).join(" \u00b7 ");
  return text && make("span", "outcome", text);
}

// All that a closed row says: who asked what, what came of it, and what it cost.
function drawSummary(run, isChild) {
  const labels = run.labels.filter(([name]) => name !== "conversation")
    .map(([name, text]) => make("span", "label", `${name} `, make("b", "", text)));
  const about = [isChild && "Child run", run.turn, run.agent, `${run.time} UTC`, run.id, run.parent && `child of ${run.parent}`];
  const bar = Object.assign(make("meter"), { value: run.cost / highestCost || 0, ariaHidden: "true" });
  const tone = run.status !== "done" ? "warn" : run.refusal ? "" : "good";
  return make("summary", "",
    badge(`state ${tone}`, run.status),
    make("span", "story",
      labels.length && make("span", "labels", ...labels.slice(0, 20)),
      make("span", "title", run.task || "(no task in this log)"),
      run.refusal && make("span", "refusal", run.refusal),
      drawOutcome(run),
      make("span", "about", about.filter(Boolean).join(" \u00b7 "))),
    drawFlags(run),
    (run.money || run.cost > 0) && make("span", "cost", `$${run.cost}`, highestCost && bar, make("small", "", run.money)));
}

function drawSteps(box, run, look) {
  const draw = (item) => (isStep(item) ? drawStep(item, look.isFound(item)) : drawRun(item, look, { isOpen: true, isChild: true }));
  drawSome(box, run.items, draw, STEPS_AT_ONCE, startFor(run.items, look.isSought, STEPS_AT_ONCE));
}

// Lines about the log itself, such as a cut or a reset, stand between the runs and never close.
function drawNotes(run, look) {
  const notes = make("div", "notes");
  drawSteps(notes, run, look);
  return notes;
}

// A run's steps are drawn when it is first opened. `look.isFound` says which steps to highlight,
// and `look.isSought` says which step must be drawn even if the run is long.
function drawRun(run, look, { isOpen, isChild = false }) {
  const steps = make("div", "steps");
  const details = make("details", "run", drawSummary(run, isChild), steps);
  details.classList.toggle("has-denial", Boolean(run.counts.denied || run.counts.refused || run.refusal));
  const fill = () => steps.hasChildNodes() || drawSteps(steps, run, look);
  details.addEventListener("toggle", fill);
  details.open = isOpen;
  if (isOpen) fill();
  return details;
}

function addUp(tables) {
  const sums = {};
  for (const table of tables) for (const name in table) sums[name] = (sums[name] ?? 0) + table[name];
  return sums;
}

function drawTotals(shown) {
  const counts = addUp(shown.map((run) => run.counts)), spent = addUp(shown.map((run) => run.spent));
  const total = (name) => counts[name] ?? 0;
  const figure = (text, note) => make("dd", "", text, note && make("small", "", note));
  const tile = (name, ...figures) => make("div", "", make("dt", "", name), ...figures);
  const dollars = (cost) => `$${cost.toLocaleString("en", { minimumFractionDigits: 6, maximumFractionDigits: 6 })}`;
  const costs = Object.entries(spent).map(([money, cost]) => figure(dollars(cost), MONEY_NOTES[money]));
  const children = total("child runs"), denied = total("denied"), refused = total("refused");
  const stopped = tile("Denied or refused",
    figure(number(denied + refused), refused && `${number(refused)} of them by a tool`));
  stopped.classList.toggle("has-denial", denied + refused > 0);
  document.getElementById("totals").replaceChildren(
    tile("Runs", figure(number(shown.filter((run) => run.id).length), children && `+ ${count(children, "child run")}`)),
    tile("Model calls", figure(number(total("model calls")))),
    tile("Tool calls", figure(number(total("tool calls")))),
    stopped,
    tile("Model cost", ...(costs.length ? costs : [figure(dollars(0), "no model call")])));
}
