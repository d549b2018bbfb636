import { h } from "./dom.js";

export const muted = (...content) => h("span", { class: "muted" }, content);
export const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));
export const clockTime = (time) => h("time", { datetime: time, title: time }, time.slice(11, 19));
export const place = (item) => `${item.account} · ${item.region}`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function badge(status) {
  const tones = [
    ["busy", /(ING|PROGRESS)$/],
    ["bad", /FAIL|Exception|ROLLBACK|TIMEOUT/],
    ["good", /^(ACTIVE|OK|COMPLETED|CREATE_COMPLETE|UPDATE_COMPLETE)$/],
  ];
  return h("span", { class: `badge ${tones.find(([, pattern]) => pattern.test(status))?.[0] ?? ""}` }, status);
}

export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole >= 7200) return `${Math.round(whole / 3600)} h`;
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function table(caption, headings, rows) {
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": caption },
    h("table", {},
      h("caption", {}, caption),
      h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))),
    ),
  );
}
