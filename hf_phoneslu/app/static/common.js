export const $ = (selector) => document.querySelector(selector);

// Children that are strings become text, so a label is never read as markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function problem(message) {
  $("#problem").textContent = message;
  $("#problem").hidden = !message;
}

// A handler whose failure the user gets to see.
export const handler = (work) => async (event) => {
  event?.preventDefault();
  problem("");
  try {
    await work(event);
  } catch (error) {
    problem(error.message);
  }
};

export async function call(method, path, query = {}, body = undefined) {
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`, { method, body }).catch(() => {
    throw new Error("phoneslu does not answer. Is it still running?");
  });
  const content = await reply.json().catch(() => ({ error: `status ${reply.status}` }));
  if (!reply.ok) throw new Error(content.error ?? `status ${reply.status}`);
  return content;
}
