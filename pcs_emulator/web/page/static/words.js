// Numbers and times as text.

export function number(value) {
  return value.toLocaleString("en-US");
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole >= 2 * 86_400) return `${number(Math.round(whole / 86_400))} days`;
  if (whole >= 2 * 3600) return `${Math.round(whole / 3600)} h`;
  if (whole < 60) return `${whole} s`;
  const minutes = `${Math.floor(whole / 60)} min`;
  return whole % 60 ? `${minutes} ${whole % 60} s` : minutes;
}

export function place(item) {
  return `${item.account} · ${item.region}`;
}

/** Those that are there, in one line. */
export function joined(facts) {
  return facts.filter(Boolean).join(" · ");
}
