import { problem } from "./common.js";

const LONGEST_SECONDS = 29;
const CAUSES = {
  NotAllowedError: "The microphone is blocked. Allow it with the icon in the address bar, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Close any program that is using it, and try again.",
};

// Each use of the microphone has a button, which starts it and then stops it.
const open = new Map();

// `begin` takes the sampling rate and a way to stop, and gives what to do with each chunk and at the end.
export async function toggle(button, begin) {
  if (open.has(button)) return open.get(button)();
  if (!navigator.mediaDevices) throw new Error("The microphone needs https, or the address 127.0.0.1.");
  button.disabled = true;
  // Unprocessed, as `phoneslu listen` hears it.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const context = new AudioContext();
  let stream;
  try {
    await context.audioWorklet.addModule("static/worklet.js");
    stream = await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    context.close();
    throw new Error(CAUSES[error.name] ?? `${CAUSES.NotAllowedError} (${error.message})`);
  } finally {
    button.disabled = false;
  }
  const title = button.textContent;
  const node = new AudioWorkletNode(context, "chunks", { channelCount: 1, channelCountMode: "explicit" });
  const stop = () => {
    if (!open.delete(button)) return;
    node.port.onmessage = null;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    Object.assign(button, { textContent: title, ariaPressed: "false" });
    return use.end();
  };
  const use = begin(context.sampleRate, () => Promise.resolve(stop()).catch((error) => problem(error.message)));
  node.port.onmessage = ({ data }) => use.chunk(data);
  stream.getTracks()[0].onended = () => (problem("The microphone was unplugged."), stop());
  context.createMediaStreamSource(stream).connect(node).connect(context.destination);
  Object.assign(button, { textContent: "Stop", ariaPressed: "true" });
  open.set(button, stop);
}

export function record(button, done) {
  return toggle(button, (rate, stop) => {
    const chunks = [];
    return {
      chunk: (chunk) => chunks.push(chunk) * chunk.length > LONGEST_SECONDS * rate && stop(),
      end: () => done(wav(chunks, rate)),
    };
  });
}

function wav(chunks, rate) {
  const size = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const numbers = (...values) => new Uint32Array(values);
  const format = numbers(16, 0x10001, rate, 2 * rate, 0x100002); // PCM, mono, 16 bits
  const name = `Recording at ${new Date().toLocaleTimeString()}`;
  return new File(["RIFF", numbers(36 + size), "WAVEfmt ", format, "data", numbers(size), ...chunks], name);
}
