import { $, call, element, handler, problem } from "./common.js";
import { record, toggle } from "./microphone.js";
import { keep, teach } from "./teach.js";

const MOST_HEARD = 200;
let state = {};
let shown = null; // the clip whose answer is on the page, or on its way

function clear() {
  shown = null;
  $("#clip").textContent = "";
  $("#answer").replaceChildren();
  $("#filing").hidden = true;
}

async function answer(clip) {
  clear();
  shown = clip;
  $("#clip").textContent = clip.name;
  const reply = await call("POST", "answer", {}, clip).catch((error) => ({ error }));
  if (shown !== clip) return;
  if (reply.error) {
    const cause = `This clip cannot be used: ${reply.error.message}.`;
    return $("#answer").replaceChildren(element("p", { id: "intent" }, cause));
  }
  $("#answer").innerHTML = reply.html; // the server has escaped it
  $("#filing").hidden = !state.teaches;
}

function listen(rate, stop) {
  const socket = new WebSocket(new URL(`listen?rate=${rate}`, location.href.replace(/^http/, "ws")));
  socket.onclose = () => (problem("The listening has stopped. Is phoneslu still running?"), stop());
  socket.onmessage = ({ data }) => {
    const { error, intent, slots } = JSON.parse(data);
    if (error) return problem(error), stop();
    const chips = Object.entries(slots).map(([name, x]) => element("span", { className: "chip" }, `${name}: ${x}`));
    const time = element("span", { className: "note" }, new Date().toLocaleTimeString());
    $("#heard").prepend(element("li", { className: "row" }, time, element("b", { dir: "auto" }, intent), ...chips));
    $("#heard").children[MOST_HEARD]?.remove();
  };
  return {
    chunk: (chunk) => socket.readyState === WebSocket.OPEN && socket.send(chunk),
    end: () => ((socket.onclose = null), socket.close()),
  };
}

async function refresh() {
  state = await call("GET", "state");
  $("#teach").hidden = !state.teaches;
  $("#listening").hidden = !state.listens;
}

$("#record").onclick = handler(() => (clear(), record($("#record"), answer)));
$("#listen").onclick = handler(() => toggle($("#listen"), listen));
$("#clear").onclick = handler(clear);
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = handler(async ({ target }) => {
  const [clip] = target.files;
  target.value = ""; // so that the same file can be chosen again
  if (clip) await answer(clip);
});
$("#filing").onsubmit = handler(async ({ target }) => {
  const label = target.elements.label.value;
  await keep(label, shown);
  target.hidden = true;
  $("#clip").textContent += ` is kept under ${label}. Train again to use it.`;
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", handler(async ({ dataTransfer: { files } }) => {
  if (files.length > 1) throw new Error("Drop one clip at a time.");
  if (files.length) await answer(files[0]);
}));

handler(async () => {
  await refresh();
  if (state.teaches) await teach(refresh);
})();
