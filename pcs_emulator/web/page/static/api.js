// The emulator's controls, over HTTP.

export class NoAnswer extends Error {
  constructor() {
    super("The emulator does not answer.");
  }
}

/** Gives the control's reply. A refusal is an Error with the emulator's message. */
export async function control(name, members = {}, { method = "POST", signal } = {}) {
  let reply;
  let answer;
  try {
    reply = await fetch(`/_pcs/${name}`, { method, body: JSON.stringify(members), signal });
    answer = await reply.json();
  } catch {
    throw new NoAnswer();
  }
  if (!reply.ok) throw new Error(answer.message);
  return answer;
}
