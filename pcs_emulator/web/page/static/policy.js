// The least policy for the calls so far.
import { byId, on } from "./dom.js";
import { json } from "./parts.js";
import { patch } from "./patch.js";
import { refresh } from "./refresh.js";

export function wanted() {
  return { shows_policy: byId("policy").open };
}

export function draw({ policy }) {
  patch(byId("policy-text"), policy && json(policy, "the least policy"));
}

on("toggle", "#policy", refresh);
