import { $, call, element, handler, problem } from "./common.js";
import { record } from "./microphone.js";

const NONE = "_none";
const blocks = new Map(); // kept between redraws, since one may be recording
let trained; // called when there may be a new model
let polling;

const button = (title, work) => element("button", { onclick: handler(work) }, title);

async function change(method, path, query, body) {
  await call(method, `teach/${path}`, query, body);
  await redraw();
}

export async function keep(label, clip) {
  if (!blocks.has(label)) await call("POST", "teach/label", { label });
  await change("POST", "take", { label, name: clip.name }, clip);
}

function block(label) {
  const start = button("Record a take", () => record(start, (clip) => keep(label, clip)));
  const top = element("div", { className: "row" }, element("h3", { dir: "auto" }, label), start);
  return element("div", { className: "command" }, top, element("div"));
}

function takesOf({ label, takes, deleted }) {
  const move = (name, restore) => () => change("POST", "move", { label, name, restore });
  const play = (name) => () => new Audio(`teach/take?${new URLSearchParams({ label, name })}`).play();
  const take = (...buttons) => element("span", { className: "take" }, ...buttons);
  return [
    ...takes.map((name, index) => take(button(`Play ${index + 1}`, play(name)), button("Delete", move(name, false)))),
    ...deleted.map((name) => take(Object.assign(button("Bring back", move(name, true)), { title: name }))),
    ...(takes.length ? [] : [take(button("Remove", () => change("DELETE", "label", { label })))]),
  ];
}

function drawCommands(commands) {
  const labels = commands.map(({ label }) => label);
  for (const [label, drawn] of blocks) if (!labels.includes(label)) drawn.remove(), blocks.delete(label);
  for (const command of commands) {
    if (!blocks.has(command.label)) blocks.set(command.label, $("#commands").appendChild(block(command.label)));
    const list = blocks.get(command.label).lastChild;
    if (list.drawn !== (list.drawn = JSON.stringify(command))) list.replaceChildren(...takesOf(command));
  }
  const select = $("#filing select");
  if (select.drawn !== (select.drawn = JSON.stringify(labels))) {
    const options = labels.filter((label) => label !== NONE).map((label) => new Option(label, label));
    select.replaceChildren(...options, new Option("no command", NONE));
  }
}

async function redraw() {
  const { commands, training } = await call("GET", "teach/state");
  if (!training.running) await trained();
  drawCommands(commands);
  $("#train").disabled = training.running;
  $("progress").hidden = !training.running;
  if (training.percent === null) $("progress").removeAttribute("value");
  else $("progress").value = training.percent;
  $("#stage").textContent = training.title;
  $("#messages").textContent = training.messages.join("\n");
  clearTimeout(polling);
  if (training.running) polling = setTimeout(() => redraw().catch((error) => problem(error.message)), 300);
}

export function teach(onTrained) {
  trained = onTrained;
  $("#train").onclick = handler(() => change("POST", "train"));
  $("#new-command").onsubmit = handler(async ({ target }) => {
    await change("POST", "label", { label: target.elements.label.value });
    target.reset();
  });
  return redraw();
}
